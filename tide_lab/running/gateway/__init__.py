"""Runs an unedited agent, in any language, behind a proxy for its model calls. Start at `gateway.py`."""

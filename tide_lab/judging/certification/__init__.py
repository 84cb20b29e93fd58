"""Tuning a judge against people's labels, and testing it once."""

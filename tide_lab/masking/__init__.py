"""Replaces personal data with placeholders before a trace is stored, checked, judged or exported."""

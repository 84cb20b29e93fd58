"""Figure grounding and the finance checks."""

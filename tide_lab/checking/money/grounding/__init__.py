"""Figure grounding: where each money figure in an answer came from."""

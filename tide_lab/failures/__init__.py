"""Error analysis: failure types, the namer, attribution and the explorer."""

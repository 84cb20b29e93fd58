"""Weighted rubrics, and the panels of judges that answer their open questions."""

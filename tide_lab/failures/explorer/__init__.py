"""The widget for filtering and reading a run's traces."""

"""Running, checking and judging on a Dask cluster."""

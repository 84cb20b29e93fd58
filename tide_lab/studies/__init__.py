"""Comparisons, run-to-run variance and judge agreement: the data frames and results behind the study notebooks."""

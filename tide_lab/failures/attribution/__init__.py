"""Finds by experiment which changed setting fixed or broke each scenario."""

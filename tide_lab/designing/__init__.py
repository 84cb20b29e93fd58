"""Designing scenarios on a grid of dimensions, and reviewing the drafts."""

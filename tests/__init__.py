"""A regular package, so that it comes before the empty `tests` package that spylls installs."""

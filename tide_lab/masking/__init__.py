"""Personal data is replaced by placeholders, once, before a trace goes anywhere."""

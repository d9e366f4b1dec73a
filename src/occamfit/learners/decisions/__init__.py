"""`min_recall` and `max_error`: from any model that ranks rows to an operating point."""

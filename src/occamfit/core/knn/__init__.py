"""Exact nearest-neighbour search, for the form that stores rows."""

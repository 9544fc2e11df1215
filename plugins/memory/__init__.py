"""Kinds of memory that a run is given."""

"""Experiments that find which observations a payment needs, on large maps."""

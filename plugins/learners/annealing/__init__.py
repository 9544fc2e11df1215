"""Simulated annealing: the driver that the learners share, and the kernels of ``local_search``."""

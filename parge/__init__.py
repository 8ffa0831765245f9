"""Train small neural networks by evolution, with the same results on any number of MPI ranks."""

__version__ = "1.0.0"

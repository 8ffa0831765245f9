"""Master, worker, scheduling policy and transport. The only code that imports mpi4py."""

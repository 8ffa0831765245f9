"""Heads, loss, gradient and the compiled kernels."""

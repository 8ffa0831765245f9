"""Applying a coding to rows of inputs."""

import numpy as np

from parge.network.kernels.compiled import inlined, kernel
from parge.network.kernels.lanes import LANES

CODING = "Tuple((i8[::1], f8[::1], f8[:, ::1], f8[:, ::1], f8[:, ::1]))"

PlainCoding = tuple[np.ndarray, ...]  # the fields of a `Coding`


@inlined
def code_row(inputs: np.ndarray, coding: PlainCoding, spare: np.ndarray, out: np.ndarray) -> None:
    """`spare` has room for two coded rows."""
    source, offset, low, high, slope = coding
    values, sums = spare[0], spare[1]
    for j in range(len(source)):
        values[j], sums[j] = inputs[np.uintp(source[j])], offset[j]
    for piece in range(len(low)):
        for j in range(len(source)):
            sums[j] += slope[piece, j] * (min(max(values[j], low[piece, j]), high[piece, j]) - low[piece, j])
    for j in range(len(source)):
        out[j] = sums[j]


@kernel(f"(f8[:, ::1], {CODING})")
def coded(inputs: np.ndarray, coding: PlainCoding) -> np.ndarray:
    """The columns are padded to whole vectors."""
    count = len(coding[0])
    result, spare = np.zeros((len(inputs), -(-count // LANES) * LANES), np.float32), np.empty((2, count))
    for row in range(len(inputs)):
        code_row(inputs[row], coding, spare, result[row])
    return result

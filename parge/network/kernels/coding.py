"""Applying a coding to rows of inputs."""

import numpy as np

from parge.network.codings import Coding
from parge.network.kernels.compiled import inlined, kernel
from parge.network.kernels.forward import scratch
from parge.network.kernels.lanes import LANES, larger, load, narrowed, smaller, store

CODING = "Tuple((i8[::1], f8[::1], f8[:, ::1], f8[:, ::1], f8[:, ::1]))"

PaddedCoding = tuple[np.ndarray, ...]


def padded(coding: Coding) -> PaddedCoding:
    """To whole vectors, with inputs that are always 0."""
    spare = -len(coding.source) % LANES
    return tuple(np.pad(part, [(0, 0)] * (part.ndim - 1) + [(0, spare)]) for part in coding)


@inlined
def gather_row(inputs: np.ndarray, row: int, coding: PaddedCoding, gathered: np.ndarray, at: int) -> None:
    """The input that each coded one is made from."""
    source = coding[0]
    for j in range(len(source)):
        gathered[np.uintp(at + j)] = inputs[np.uintp(row), np.uintp(source[j])]


@inlined
def code_row(gathered: np.ndarray, at: int, coding: PaddedCoding, out: np.ndarray, to: int) -> None:
    _, offset, low, high, slope = coding
    for j in range(0, len(offset), LANES):
        value, total = load(gathered, at + j), load(offset, j)
        for place in range(j, low.size, len(offset)):
            lowest = load(low, place)
            total = total + load(slope, place) * (smaller(larger(value, lowest), load(high, place)) - lowest)
        store(out, to + j, narrowed(total))


@kernel(f"(f8[:, ::1], {CODING})")
def coded(inputs: np.ndarray, coding: PaddedCoding) -> np.ndarray:
    width = len(coding[0])
    result, gathered = np.empty((len(inputs), width), np.float32), scratch(width // LANES, inputs)
    for row in range(len(inputs)):
        gather_row(inputs, row, coding, gathered, 0)
        code_row(gathered, 0, coding, result, row * width)
    return result

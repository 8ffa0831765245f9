"""The stored study has this file's digest, so it must never change."""

CALLS = []


def bowl(x):
    CALLS.append(x.tolist())
    return (x[0] - 0.25) * (x[0] - 0.25) + abs(x[1] + 0.5)


def grid(problem, rng):
    """Its points are the same on any processor, and under any random generator."""
    for number in range(81):
        problem([number // 9 / 4 - 1, number % 9 / 4 - 1])

"""The largest data that parge accepts."""

from parge.errors import InputError

MAX_ROWS = 50_000_000
MAX_COLUMNS = 20_000
MAX_CATEGORIES = 1_000  # in one column
MAX_CLASSES = 1_000


def require_at_most(limit: int, count: int, things: str, owner: str, advice: str = "") -> None:
    if count > limit:
        raise InputError(f"{owner} has {count:,} {things}; the limit is {limit:,}{advice}")


def require_memory(bytes_needed: int, what: str) -> None:
    """Refuse `what`, such as "reading a.csv", if it needs more memory than is free."""
    import psutil

    free = psutil.virtual_memory().available
    if bytes_needed > free:
        raise InputError(
            f"{what} needs about {bytes_needed / 2**30:,.1f} GiB of memory, "
            f"and this machine has {free / 2**30:,.1f} GiB free"
        )

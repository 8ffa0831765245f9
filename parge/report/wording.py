"""Numbers, names and stock sentences as the report writes them."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from parge.study.study_results import StudyResults
from parge.text import counted

MISSING = "-"

_CAUSE_LENGTH = 200
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """`text` on one line, with control characters spelled out, so that they cannot steer a display."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def paragraph(*sentences: str) -> str:
    """Those that are not empty."""
    return " ".join(filter(None, sentences))


def decimal(value: float, like: float | None = None) -> str:
    """`value` with the decimals that show three digits of `like`, so that a row's figures line up."""
    if not math.isfinite(value):
        return MISSING if math.isnan(value) else str(float(value))
    like = like or abs(value) or 1
    if like < 1e-4 or abs(value) >= 1e7 * min(like, 1):
        return f"{value:.2e}"
    places = 0 if like >= 1000 else max(2, 2 - math.floor(math.log10(like)))
    return f"{value:.{places}f}"


def mean_text(mean: float, deviation: float, like: float) -> str:
    return decimal(mean, like) + (f" ({decimal(deviation, like)})" if math.isfinite(deviation) else "")


def p_text(p: float) -> str:
    return MISSING if math.isnan(p) else f"{p:.4f}" if p >= 1e-4 else f"{p:.1e}"


def cause(traceback: str) -> str:
    """Its last line, cut to fit a cell."""
    return traceback.strip().rpartition("\n")[2][:_CAUSE_LENGTH]


def listed(names: Sequence[str], most: int | None = None) -> str:
    """Names as a phrase. Those beyond the `most` are only counted."""
    if most and len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def unfinished_mark(study: StudyResults) -> str:
    """What every table and figure of an unfinished study says; empty for a finished one."""
    if len(study.runs) >= study.planned:
        return ""
    failed = f", {len(study.failures):,} failed" if study.failures else ""
    return f"Unfinished study: {len(study.runs):,} of {counted(study.planned, 'run')} done{failed}."


def provisional_mark(study: StudyResults) -> str:
    return (mark := unfinished_mark(study)) and f"{mark} The findings may yet change."


def selection_mark(part: StudyResults, whole: StudyResults) -> str:
    if part.planned == whole.planned:
        return ""
    return (
        f"This report covers {len(part.methods)} of the study's {counted(len(whole.methods), 'method')} "
        f"and {len(part.datasets)} of its {case_count(whole)}."
    )


def case_count(study: StudyResults) -> str:
    nouns = Counter("objective" if case.is_objective else "data set" for case in study.datasets)
    return listed([counted(count, noun) for noun, count in nouns.items()])


def protocol(study: StudyResults) -> str:
    if all(case.folds == 1 for case in study.datasets):
        return counted(study.seeds, "seed")
    return f"{counted(study.folds, 'fold')} and {counted(study.seeds, 'seed')}"


def platform_warning(study: StudyResults) -> str:
    if len(study.platforms) < 2:
        return ""
    return (
        f"The runs were computed on {len(study.platforms)} different platforms. "
        "Repeating them on a single one may give slightly different figures."
    )

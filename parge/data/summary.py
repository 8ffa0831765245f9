"""How a data set was read, for its user to check."""

from dataclasses import asdict, dataclass

import numpy as np

from parge.data.dataset import Schema, Task

_MOST_LISTED = 8


@dataclass(frozen=True)
class DataSummary:
    name: str
    rows: int  # of given splits, those of the first
    features: int  # before one-hot coding
    target: str
    task: Task
    task_reason: str
    class_labels: tuple[str, ...]
    missing_cells: int  # among the features
    rows_with_missing: int
    rows_without_target: int
    text_features: tuple[str, ...]
    columns_left_out: dict[str, str]  # the reason, by name
    group: str | None
    order_by: str | None
    notes: tuple[str, ...]

    def summary(self) -> dict:
        facts = {key: list(fact) if isinstance(fact, tuple) else fact for key, fact in asdict(self).items()}
        return facts | {"classes": len(self.class_labels), "left_out": list(self.columns_left_out)}

    def line(self) -> str:
        text = f" ({len(self.text_features):,} text)" if self.text_features else ""
        facts = [
            _count(self.rows, "row"),
            _count(self.features, "feature") + text,
            f"target {self.target!r}",
            f"{self.task} ({self.task_reason})",
            *([f"{len(self.class_labels):,} classes"] if self.class_labels else []),
            _count(self.missing_cells, "missing cell"),
        ]
        remarks = []
        if self.rows_without_target:
            remarks.append(f"{_count(self.rows_without_target, 'row')} with no target left out")
        if self.columns_left_out:
            reasons = [f"{name!r} ({reason})" for name, reason in self.columns_left_out.items()]
            remarks.append("left out " + ", ".join(first_few(reasons)))
        if self.group:
            remarks.append(f"rows of one {self.group!r} stay on one side of each fold")
        if self.order_by:
            remarks.append(f"each fold tests on a later {self.order_by!r} than it trains on")
        return "; ".join([f"{self.name}: {', '.join(facts)}", *remarks, *first_few(list(self.notes))])


def cells_by_column(marked: np.ndarray, schema: Schema) -> str:
    """Where most of the marked cells of a feature matrix are."""
    counts = marked.sum(axis=0)
    worst = [index for index in np.argsort(-counts, kind="stable") if counts[index]]
    return ", ".join(first_few([f"{counts[index]:,} in {schema.columns[index].name!r}" for index in worst]))


def _count(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def first_few(items: list[str]) -> list[str]:
    more = len(items) - _MOST_LISTED
    return items if more <= 0 else [*items[:_MOST_LISTED], f"and {more:,} more"]

"""A study's scores, one task at a time, and the runs on which its methods may be compared."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from parge.problems.objectives.bbob import PRECISION
from parge.problems.objectives.definition import BBOB, OBJECTIVE
from parge.report.measure import BY_CLASS, ERROR, Measure, metrics_for
from parge.report.options import DEFAULTS, ReportOptions
from parge.report.statistics import beats, ranks
from parge.report.wording import listed, unfinished_mark
from parge.study.study_results import StudyResults
from parge.text import counted

_SPLIT = ["dataset", "fold", "seed"]


@dataclass(frozen=True, eq=False)
class TaskResults:
    """The data sets of one task, under one metric."""

    study: StudyResults
    task: str
    options: ReportOptions = DEFAULTS
    _baseline_scores: dict[str, pd.DataFrame] = field(default_factory=dict)  # kept by `under`

    @cached_property
    def measure(self) -> Measure:
        asked = self.options.metric
        return Measure(asked if asked in metrics_for(self.task) else ERROR, self.task)

    def under(self, metric: str) -> "TaskResults":
        if metric == self.measure.metric:
            return self
        return replace(self, options=replace(self.options, metric=metric))

    @cached_property
    def errors(self) -> "TaskResults":
        """Every finished run has a test error, so this serves whatever does not depend on the metric."""
        return self.under(ERROR)

    @cached_property
    def datasets(self) -> list[str]:
        return [dataset.name for dataset in self.study.datasets if dataset.task == self.task]

    @property
    def of_objectives(self) -> bool:
        """These have no rows, so no baseline either."""
        return self.task == OBJECTIVE

    @property
    def noun(self) -> str:
        return "objective" if self.of_objectives else "data set"

    @property
    def scored_on(self) -> str:
        return "these very runs" if self.of_objectives else "the test rows"

    @cached_property
    def benchmarks(self) -> list[str]:
        return [case.name for case in self.study.datasets if case.function.startswith(BBOB)]

    @cached_property
    def methods(self) -> list[str]:
        return [method.label for method in self.study.methods]

    @cached_property
    def finished(self) -> pd.DataFrame:
        """Indexed by position in the study, with each run's `score` and its fold's `baseline`."""
        runs = self.study.runs.reset_index(drop=True)
        runs = runs[runs["dataset"].isin(self.datasets)].astype({"dataset": str, "method": str})
        # A run whose predictions are not numbers must rank last, and not pass for one with no score.
        sound = np.isfinite(runs[ERROR].astype(float))
        score = runs[self.measure.metric].astype(float).where(sound, self.measure.sign * np.inf)
        score = score.mask(runs["dataset"].isin(self.benchmarks), score.clip(lower=PRECISION))
        return runs.assign(score=score, baseline=self._baselines(runs, self.measure.metric))

    @cached_property
    def runs(self) -> pd.DataFrame:
        """The finished runs whose score is defined."""
        return self.finished.dropna(subset="score")

    @cached_property
    def counts(self) -> pd.DataFrame:
        return self._by_cell(self.runs, "size").fillna(0).astype(int)

    @cached_property
    def means(self) -> pd.DataFrame:
        return self._by_cell(self.runs, "mean")

    @cached_property
    def deviations(self) -> pd.DataFrame:
        return self._by_cell(self.runs, "std")

    @cached_property
    def baselines(self) -> pd.Series:
        """The baseline's mean score on each data set, over the folds that some method has a score on."""
        return self._baseline_means(self.runs).reindex(self.datasets)

    @cached_property
    def no_better(self) -> pd.DataFrame:
        """Where a method's mean does not beat the baseline's on the very same runs."""
        return self.fails(self.means, self._by_cell(self.runs, "mean", "baseline"))

    def fails(self, scores: pd.DataFrame, baselines: pd.DataFrame | np.ndarray) -> pd.DataFrame:
        sign = self.measure.sign
        return scores.notna() & pd.notna(baselines) & ~beats(sign * scores, sign * baselines)

    @cached_property
    def compared(self) -> list[str]:
        """The methods with a score. One that has none would leave nothing to compare."""
        return [method for method in self.methods if self.counts[method].any()]

    @cached_property
    def paired_runs(self) -> pd.DataFrame:
        """The runs on whose data set, fold and seed every compared method has a score."""
        finishers = self.runs.groupby(_SPLIT)["method"].transform("size")
        return self.runs[finishers == len(self.compared)]

    @property
    def paired_count(self) -> int:
        """How many of those each method has."""
        return len(self.paired_runs) // len(self.compared)

    @cached_property
    def paired_means(self) -> pd.DataFrame:
        """Mean score over the paired runs: data sets that have some x compared methods."""
        return self._by_cell(self.paired_runs, "mean")[self.compared].dropna(how="all")

    @cached_property
    def paired_deviations(self) -> pd.DataFrame:
        return self._by_cell(self.paired_runs, "std")

    @cached_property
    def first_seeds(self) -> pd.DataFrame:
        """One paired run of each fold, which tests each row once."""
        runs = self.paired_runs
        return runs[runs["seed"] == runs.groupby(["dataset", "fold"])["seed"].transform("min")]

    def cells(self, runs: pd.DataFrame) -> list[tuple[tuple[str, str], pd.DataFrame]]:
        """Some runs by data set and method, in the job's order."""
        groups = dict(iter(runs.groupby(["dataset", "method"])))
        return [(cell, groups[cell]) for cell in product(self.datasets, self.methods) if cell in groups]

    @cached_property
    def paired_baselines(self) -> pd.Series:
        return self._baseline_means(self.paired_runs).reindex(self.paired_means.index)

    @cached_property
    def paired_losses(self) -> pd.DataFrame:
        return self.measure.sign * self.paired_means

    @cached_property
    def mean_ranks(self) -> pd.Series:
        """The best first. Equal ones keep the job's order."""
        return ranks(self.paired_losses).mean().sort_values(kind="stable")

    @property
    def by_interest(self) -> list[str]:
        """For a figure without room for all methods: any control, and then the rest by mean rank."""
        # A method without a score under this metric still has a rank by its error.
        ranked = dict.fromkeys([*self.mean_ranks.dropna().index, *self.errors.mean_ranks.index])
        return sorted(ranked, key=lambda method: method != self.options.control)

    @cached_property
    def like_for_like(self) -> set[str]:
        """The data sets on which all compared methods have scores of the very same runs."""
        return set(self.datasets) - set(self.runs["dataset"].drop(self.paired_runs.index).unique())

    @property
    def comparable(self) -> bool:
        return len(self.compared) > 1 and not self.paired_means.empty

    @cached_property
    def runs_per_cell(self) -> dict[str, int]:
        """As planned, by data set."""
        study = self.study
        return {d.name: (d.folds or study.folds) * study.seeds for d in study.datasets if d.task == self.task}

    @property
    def undefined(self) -> int:
        return len(self.finished) - len(self.runs)

    @property
    def complete(self) -> bool:
        return len(self.runs) >= len(self.methods) * sum(self.runs_per_cell.values())

    @property
    def caveats(self) -> list[str]:
        """What a reader of any comparison of these scores must know."""
        return [self.metric_note, self.absent_class_note, self.pairing_note]

    @property
    def cautions(self) -> list[str]:
        return [unfinished_mark(self.study), *self.caveats]

    @property
    def metric_note(self) -> str:
        if self.measure.metric != self.options.metric:
            asked = Measure(self.options.metric, self.task).title
            return f"{asked} does not apply to {self.task}, which is compared by {self.measure.name}."
        if self.undefined:
            share = f"{self.undefined:,} of {counted(len(self.finished), 'finished run')}"
            return f"{self.measure.title} is undefined in {share}, and those are left out."
        return ""

    @property
    def absent_class_note(self) -> str:
        """A fold without a rare class makes ignoring that class look good."""
        if self.measure.metric not in BY_CLASS:
            return ""
        # Only such a fold leaves the baseline's AUC undefined.
        sets = list(dict.fromkeys(self.runs["dataset"][self._baselines(self.runs, "auc").isna()]))
        if not sets:
            return ""
        return (
            f"Some test folds of {listed(sets, 5)} lack a class, which an average over classes then skips. "
            "That can flatter a method, and the baseline too."
        )

    @property
    def pairing_note(self) -> str:
        """Says what comparisons rest on, unless that is the whole study."""
        if self.complete or self.runs.empty:
            return ""
        run, done = ("score", "a score on") if self.undefined else ("finished run", "finished")
        if self.paired_runs.empty:
            return f"The methods have no {run} in common, so they are not compared."
        waiting = [method for method in self.methods if method not in self.compared]
        return (
            f"Averages and comparisons use only the folds and seeds that all compared methods have {done}: "
            f"{counted(self.paired_count, 'run')} each, "
            f"on {len(self.paired_means)} of {counted(len(self.datasets), self.noun)}."
        ) + (f" Not compared, for want of a {run}: {listed(waiting)}." if waiting else "")

    def _baselines(self, runs: pd.DataFrame, metric: str) -> pd.Series:
        if metric == ERROR:  # stored with the runs, so a summary opens no data file
            return runs["baseline_error"].astype(float)
        scores = pd.Series(np.nan, runs.index)
        for dataset, folds in runs.groupby("dataset")["fold"]:
            if dataset not in self._baseline_scores:
                self._baseline_scores[dataset] = self.study.baselines(dataset)
            scores[folds.index] = folds.map(self._baseline_scores[dataset][metric])
        return scores

    def _baseline_means(self, runs: pd.DataFrame) -> pd.Series:
        return runs.drop_duplicates(_SPLIT).groupby("dataset")["baseline"].mean()

    def _by_cell(self, runs: pd.DataFrame, statistic: str, column: str = "score") -> pd.DataFrame:
        values = runs.groupby(["dataset", "method"])[column].agg(statistic)
        return values.unstack().reindex(index=self.datasets, columns=self.methods).astype(float)


def results_by_task(study: StudyResults, options: ReportOptions = DEFAULTS) -> list[TaskResults]:
    return [TaskResults(study, task, options) for task in sorted({d.task for d in study.datasets})]

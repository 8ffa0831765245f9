"""Everything that a report says about one task, worked out once for the page and the terminal."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from parge.report.comparison import Comparison
from parge.report.findings import findings
from parge.report.importance import importances
from parge.report.options import DEFAULTS, ReportOptions
from parge.report.predictions import TaskPredictions
from parge.report.results import TaskResults, results_by_task
from parge.report.table import Table
from parge.report.tables.classes import class_table
from parge.report.tables.cost import cost_table
from parge.report.tables.errors import error_table
from parge.report.tables.importance import importance_table
from parge.report.tables.methods import method_table, setting_table
from parge.report.tables.objectives import (
    failed_evaluation_table,
    median_table,
    objective_table,
    target_table,
)
from parge.report.tables.pairs import control_table, one_set_table, wilcoxon_table
from parge.report.tables.published import published_table
from parge.report.tables.ranks import friedman_table, rank_table
from parge.report.tables.scores import score_table
from parge.report.tables.setup import dataset_table, failure_table, platform_table
from parge.report.tables.stages import stage_table
from parge.study.study_results import StudyResults


@dataclass(frozen=True, eq=False)
class TaskAnalysis:
    """Tables are in the order of reading."""

    results: TaskResults

    @cached_property
    def comparison(self) -> Comparison:
        return Comparison(self.results)

    @cached_property
    def predictions(self) -> TaskPredictions:
        return TaskPredictions(self.results)

    @cached_property
    def importances(self) -> dict[str, pd.DataFrame]:
        wanted = self.results.options.importance and not self.results.of_objectives
        return importances(self.results) if wanted else {}

    @cached_property
    def findings(self) -> list[str]:
        return findings(self.comparison)

    @cached_property
    def score_tables(self) -> list[Table]:
        own = (median_table, target_table) if self.results.of_objectives else (score_table, published_table)
        return [table for build in (error_table, *own) if (table := build(self.results))]

    @cached_property
    def test_tables(self) -> list[Table]:
        builders = rank_table, friedman_table, control_table, one_set_table, wilcoxon_table
        return [table for build in builders if self.results.comparable and (table := build(self.comparison))]

    @cached_property
    def prediction_tables(self) -> list[Table]:
        tables = class_table(self.predictions), importance_table(self.results, self.importances)
        return list(filter(None, tables))

    @cached_property
    def cost_tables(self) -> list[Table]:
        return list(filter(None, [cost_table(self.results)]))

    @property
    def tables(self) -> list[Table]:
        return [*self.score_tables, *self.test_tables, *self.prediction_tables, *self.cost_tables]


@dataclass(frozen=True, eq=False)
class Analysis:
    study: StudyResults
    options: ReportOptions = DEFAULTS
    scope: str = ""  # says so if the study is only a part of the one in its folder

    @cached_property
    def tasks(self) -> list[TaskAnalysis]:
        return [TaskAnalysis(results) for results in results_by_task(self.study, self.options)]

    @cached_property
    def setup_tables(self) -> list[Table]:
        builders = (
            *(failure_table, failed_evaluation_table, method_table, stage_table, setting_table),
            *(dataset_table, objective_table, platform_table),
        )
        return [table for build in builders if (table := build(self.study))]

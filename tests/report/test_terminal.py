import io
import subprocess
import sys

from rich.console import Console

from parge.report.analysis import Analysis
from parge.report.results import results_by_task
from parge.report.tables.errors import error_table
from parge.report.terminal import all_tables, summary_tables


def logged(renderables):
    log = io.StringIO()
    Console(file=log, width=80).print(*renderables)
    return log.getvalue()


def test_the_summary_of_a_small_study(made_up):
    errors = {("wine", "ga"): [1, 3], ("wine", "de"): [14, 18]}
    text = logged(summary_tables(made_up(["wine"], (), ("ga", "de"), seeds=1, errors=errors, baseline=15)))
    assert [line for line in text.splitlines() if "─" not in line] == [
        "Test error, classification (% misclassified)",
        "Data set  Baseline            ga             de",
        "wine         15.00  *2.00 (1.41)  !16.00 (2.83)",
        "Mean (standard deviation) over 2 folds and 1 seed. Baseline: always predicting ",
        "the training rows' commonest class. * marks the lowest in a row. ! marks a score",
        "no better than the baseline's.",
        "",
    ]


def test_ten_methods_fit_80_columns_with_every_number_whole(made_up):
    methods = [f"ge-bounds-with-{size}-units" for size in range(10)]
    study = made_up(("wine", "a_name_far_too_long_" * 3), ("tiny", "vast", "数据" * 20), methods)
    text = logged(summary_tables(study))
    assert max(map(len, text.splitlines())) <= 80
    assert "…" not in text
    for table in map(error_table, results_by_task(study)):
        assert all(cell.text in text for row in (*table.rows, *table.footer) for cell in row[1:])


def test_names_are_neither_markup_nor_escapes(made_up):
    names = ["[red]x[/]", ":smile:", "\x1b[2Jx"]
    text = logged(all_tables(Analysis(made_up(names, (), names, errors={(names[0], names[0]): [1]}))))
    assert "\x1b" not in text
    assert all(text.count(name) >= 4 for name in ("[red]x[/]", ":smile:", "\\x1b[2Jx"))


def test_a_long_table_of_detail_is_left_to_its_file(made_up):
    text = logged(all_tables(Analysis(made_up(methods=[f"m{number}" for number in range(40)], seeds=1))))
    assert "Its 780 rows are on the page, and in wilcoxon-classification.csv." in text
    assert "m39" in text and "Method A" not in text


def test_a_study_with_no_finished_run(made_up):
    assert "Unfinished study: 0 of 16 runs done." in logged(summary_tables(made_up(errors={})))


def test_the_summary_needs_no_slow_library():
    code = "import sys, parge.report.terminal; print({'matplotlib', 'scipy', 'jinja2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"

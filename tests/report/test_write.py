import html
import http.server
import os
import re
import shutil
import subprocess
import threading
from dataclasses import replace
from functools import partial

import matplotlib
import pytest

from parge.errors import StorageError
from parge.report.analysis import Analysis
from parge.report.folder import DIGESTS, MANIFEST
from parge.report.wording import printable
from parge.report.write import write_report
from parge.study.study import Failure


def report_of(study, folder):
    return write_report(Analysis(study), folder, print)


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not on PATH")


@pytest.fixture(scope="module")
def page(made_up, awkward_names, tmp_path_factory):
    """The report of an unfinished study in which everything has an awkward name."""
    study = made_up([*awkward_names[:5], "paper/wine"], awkward_names[7:9], ["ge-bounds", *awkward_names])
    failure = Failure(*awkward_names[:2], 1, 1, 0, "host", "".join(awkward_names))
    name = " ".join(awkward_names)
    study = replace(study, name=name, runs=study.runs[:-1], failures=(failure,), platforms=(name,))
    return report_of(study, tmp_path_factory.mktemp("study") / "report")


def test_the_files_of_a_small_study(made_up, tmp_path, capsys):
    assert report_of(made_up(), tmp_path) == tmp_path / "index.html"
    tables = [f"{kind}-classification" for kind in ("errors", "scores", "ranks", "wilcoxon", "cost")]
    tables += ["classes", "methods", "settings", "datasets", "platforms"]
    figures = "curves-classification-scalar", "training-error-classification", "confusion"
    assert {path.name for path in tmp_path.iterdir()} == {
        *(f"{table}.{suffix}" for table in tables for suffix in ("csv", "md", "tex")),
        *(f"{figure}.{suffix}" for figure in figures for suffix in ("pdf", "csv")),
        *("distributions-classification.pdf", "box-1.pdf"),
        *("index.html", "tables.tex", MANIFEST, DIGESTS),
    }
    assert "Unfinished" not in (tmp_path / "index.html").read_text("utf-8")
    assert capsys.readouterr() == ("", "")


def test_matplotlibs_settings_neither_matter_nor_change(made_up, tmp_path):
    study = made_up(["wine"], methods=["ga"])
    plain = report_of(study, tmp_path / "plain").read_bytes()
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        before = matplotlib.rcParams.copy()
        assert report_of(study, tmp_path / "styled").read_bytes() == plain
        assert matplotlib.rcParams.copy() == before


def test_a_new_report_removes_only_the_old_ones_files(made_up, tmp_path):
    folder = tmp_path / "report"
    report_of(made_up(["wine"], methods=["ga"]), folder)
    own = [folder / "notes.md", folder / "box-9.pdf", tmp_path / "outside.csv"]
    for path in own:
        path.write_text("mine")
    with (folder / MANIFEST).open("a") as manifest:
        manifest.write("../outside.csv\n")
    page = report_of(made_up((), ["dee"], errors={}), folder)
    assert not list(folder.glob("*classification*"))
    assert [path.read_text() for path in own] == ["mine"] * 3
    assert "Unfinished study: 0 of 8 runs done." in page.read_text("utf-8")


def test_edits_of_a_reports_files_are_kept(made_up, tmp_path, capsys):
    study = made_up(["wine"], methods=["ga"], errors={})
    report_of(study, tmp_path)
    written = (tmp_path / "methods.tex").read_text()
    for number in 1, 2:
        (tmp_path / "methods.tex").write_text(f"edit {number}")
        report_of(study, tmp_path)
        assert capsys.readouterr().out == f"Your edits are kept in {tmp_path}/edited-{number}: methods.tex\n"
    (tmp_path / "errors-regression.csv").write_text("mine")
    report_of(made_up((), ["dee"], errors={}), tmp_path)
    assert [path.read_text() for path in sorted(tmp_path.glob("edited-*/*"))] == ["edit 1", "edit 2", "mine"]
    (tmp_path / DIGESTS).unlink()
    report_of(study, tmp_path)
    assert (tmp_path / "methods.tex").read_text() == written and not (tmp_path / "edited-4").exists()


def test_a_folder_that_cannot_be_written(made_up, tmp_path):
    (tmp_path / "report").touch()
    with pytest.raises(StorageError, match="cannot write the report in"):
        report_of(made_up(errors={}), tmp_path / "report")


def test_every_table_and_csv_file_says_that_the_study_is_unfinished(page):
    paths = [p for p in page.parent.iterdir() if p.suffix in {".csv", ".md", ".tex"} and p.stem != "tables"]
    assert len(paths) == 3 * 18 + 6
    for path in (page, *paths):
        assert "Unfinished study: 479 of 480 runs done, 1 failed." in path.read_text("utf-8")


def test_names_stay_text_in_the_page_and_out_of_file_names(page, awkward_names):
    text = page.read_text("utf-8")
    assert "<img src=x" not in text
    headings = {html.unescape(heading) for heading in re.findall("<th [^>]*>([^<]*)</th>", text)}
    assert {printable(name) for name in awkward_names} <= headings
    assert all(re.fullmatch(r"[a-z0-9.-]+", path.name) for path in page.parent.iterdir())
    assert list(page.parent.parent.iterdir()) == [page.parent]
    assert all((page.parent / link).is_file() for link in re.findall('<a href="([^#"]+)"', text))


def test_the_latex_compiles(page, tmp_path):
    command = [program("pdflatex"), "-interaction=nonstopmode", f"-output-directory={tmp_path}", "tables.tex"]
    result = subprocess.run(command, cwd=page.parent, capture_output=True, text=True, errors="replace")
    assert result.returncode == 0, result.stdout
    assert "Missing character" not in (tmp_path / "tables.log").read_text(errors="replace")


def test_a_browser_asks_for_nothing_but_the_page(page, tmp_path):
    command = [program("chromium"), "--headless", f"--user-data-dir={tmp_path}", "--enable-logging=stderr"]
    command += ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
    command += ["--disable-component-update", "--disable-sync", "--dump-dom"]
    if os.geteuid() == 0:
        command.append("--no-sandbox")
    requests = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            requests.append(self.path)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=page.parent)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/index.html"
        result = subprocess.run([*command, url], capture_output=True, encoding="utf-8", timeout=120)
        server.shutdown()
    assert requests == ["/index.html"]
    # The page's policy turns any request to another host into a console error.
    assert ":CONSOLE" not in result.stderr
    assert result.stdout.count('src="data:image/svg+xml') == len(list(page.parent.glob("*.pdf")))

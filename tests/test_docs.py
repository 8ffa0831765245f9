import configparser
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import parge
from parge.cli.arguments import parse
from parge.methods.registry import METHODS
from parge.methods.settings.resolve import recipe_for, resolve
from parge.study.job import job_from
from parge.study.results import ARRAYS

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}


def text(page):
    return PAGES[page].read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text(page), re.M | re.S)


def save_files(page, folder):
    """A block that starts with a file's name is that file."""
    for block in blocks(page, "toml") + blocks(page, "python"):
        if named := re.match(r"# (\w+\.(toml|py))\n", block):
            (folder / named[1]).write_text(block, encoding="utf-8")


def run_page(page, folder, language, *program):
    save_files(page, folder)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    words = [*program, "\n".join(blocks(page, language))]
    done = subprocess.run(words, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def run_shell(page, folder):
    return run_page(page, folder, "sh", "sh", "-ec").stdout


def run_python(page, folder):
    """What it wrote to standard error."""
    return run_page(page, folder, "python", sys.executable, "-c").stderr


def test_the_tutorial_on_comparing_stops_resumes_and_reports(tmp_path):
    out = run_shell("tutorial-compare.md", tmp_path)
    assert "18/18 runs finished" in out and "stopped, with status 75" in out and "36/36 runs finished" in out
    assert (tmp_path / "parge-out/trainers/report/index.html").is_file()


def test_the_tutorial_on_models_leads_to_right_predictions(tmp_path):
    assert "left out 'plot'" in run_shell("tutorial-model.md", tmp_path)
    rows = [row.split(",")[:2] for row in (tmp_path / "predictions.csv").read_text().splitlines()]
    assert rows == [["plot", "prediction"], ["A", "thrives"], ["B", "wilts"]]


def test_the_tutorial_on_minimising_finds_the_point_both_ways(tmp_path):
    out = run_shell("tutorial-minimise.md", tmp_path)
    assert "stopped, with status 75" in out and out.count("cost 0.000 at [3.  1.5]") == 2
    point = (tmp_path / "best.csv").read_text().splitlines()[1].split(",")
    assert list(map(float, point)) == pytest.approx([3, 1.5], abs=0.01)


def test_the_objectives_page_runs_with_pycma_and_mealpy(tmp_path):
    assert run_python("objectives.md", tmp_path) == ""


def test_the_python_page_runs_and_its_trainer_learns_alone_and_in_the_box(tmp_path):
    assert run_python("python.md", tmp_path) == ""
    errors = parge.load_results(tmp_path / "climbing").groupby("method")["test_error"].mean()
    assert errors.index.tolist() == ["alone", "in the box"]
    assert errors.max() < 20


def test_the_formats_page_runs_and_names_every_file_and_array(tmp_path):
    assert run_python("formats.md", tmp_path) == ""
    files = [path.name for path in (tmp_path / "study").iterdir() if "lock" not in path.name]
    assert [name for name in [*files, *ARRAYS] if f"`{name}" not in text("formats.md")] == []


def test_the_install_page_lists_each_extra_for_users_with_its_package():
    setup = configparser.ConfigParser()
    setup.read(ROOT / "setup.cfg")
    extras = {
        name: re.match(r"\s*([\w-]*)", needs)[1] for name, needs in setup["options.extras_require"].items()
    }
    listed = dict(re.findall(r"^\| `(\w+)` \| `(\w+)` \|", text("install.md"), re.M))
    assert listed == {name: extras[name] for name in extras.keys() - {"test", "lint", "bench"}}


def test_a_study_is_changed_as_its_page_shows(tmp_path):
    assert "both: 6/6 runs finished" in run_shell("changing.md", tmp_path)


def test_the_readmes_commands_parse():
    commands = re.findall(r"^    (?:mpirun -n \d+ )?parge ([^#\n]+)", text("README.md"), re.M)
    assert commands
    for command in commands:
        parse(command.split())


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "toml")])
def test_jobs_load(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    save_files(page, tmp_path)
    for block in blocks(page, "toml"):
        for name in re.findall(r'path = "(.+?)"', block):
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).touch()
        assert job_from({"datasets": ["iris"]} | tomllib.loads(block)).remarks == ()


def anchors(path):
    headings = re.findall(r"^#+ (.+)", path.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links_resolve(page):
    def resolves(link):
        name, _, anchor = link.partition("#")
        target = PAGES[page].parent / (name or page)
        return target.exists() and (not anchor or anchor in anchors(target))

    links = re.findall(r"\]\((?!https?:)([^)\s]+)\)", text(page))
    assert [link for link in links if not resolves(link)] == []


def test_the_readme_lists_every_page():
    assert [page for page in PAGES if f"(docs/{page})" not in text("README.md")] == ["README.md"]


@pytest.mark.parametrize("method", [name for name in METHODS if name != "ge-plus"])
def test_the_reference_has_every_setting_and_the_stages_defaults(method):
    page, stages = text("reference.md"), recipe_for(method).stages
    for key, default in resolve(method, [], {}).settings.items():
        stage, _, name = key.partition("_")
        if name and stage in stages:
            row = re.search(rf"^\|[^|]*`{method}`[^|]*\| `{stage}` \|(.*)", page, re.M)[1]
            value = "unset" if default is None else f"{default:g}"
            assert re.search(rf"`({name}|{key})` {value}[, ]", row), key
        else:
            assert f"| `{key}` |" in page

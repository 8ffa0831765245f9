import shlex
import subprocess
import sys

import pytest
from studies import command

IRIS = 'datasets = ["iris"]\n'


def assert_refused(folder, words, message):
    before = set(folder.rglob("*"))
    status, _, err = command(*words)
    assert (status, err.count("\n")) == (2, 1), err
    assert err.startswith("parge: error: ")
    assert message in err
    assert set(folder.rglob("*")) == before


@pytest.mark.parametrize(
    ("job", "message"),
    [
        ("", "job.toml: 'datasets' must list at least one"),
        (IRIS + "folds = ten", "line 2"),
        (IRIS + "seed = 3", "unknown key 'seed'; the nearest is 'seeds'"),
        (IRIS + "hidden = 3", "belongs under [settings]"),
        (IRIS + "[settings]\nfolds = 3", "'folds' belongs at the top"),
        (IRIS + 'folds = "3"', "'folds' must be a whole number"),
        (IRIS + "folds = true", "'folds' must be a whole number"),
        (IRIS + "folds = 1", "at least 2 folds"),
        (IRIS + "folds = 151", "too few for 151 folds"),
        (IRIS + "seeds = 0", "'seeds' must be from 1"),
        (IRIS + "seeds = 20_000_000", "200,000,000 runs"),
        (IRIS + 'methods = "ga"', "'methods' must be a list"),
        (IRIS + 'methods = ["ge_bounds"]', "the nearest is 'ge-bounds'"),
        (IRIS + 'methods = ["ga", "ga"]', "two methods are labelled 'ga'"),
        (IRIS + "methods = [{ hidden = 3 }]", "a table with a `name`"),
        (IRIS + 'methods = [{ name = "adam", population = 9 }]', "unknown setting of adam 'population'"),
        (IRIS + 'methods = [{ name = "ge-bounds", trainer = "neat" }]', "unknown trainer 'neat'"),
        (IRIS + 'methods = [{ name = "ga", without = ["train", "polish"] }]', "no stage that trains"),
        (IRIS + 'methods = [{ name = "ga", label = "a\\nb" }]', "cannot be printed"),
        (IRIS + 'methods = ["absent_module:Trainer"]', "No module named 'absent_module'"),
        (IRIS + 'methods = ["json:loads"]', "must take (problem, rng)"),
        (IRIS + "[settings]\ngeneration = 3", "the nearest is 'generations'"),
        (IRIS + "[settings]\nhidden = 2.5", "'hidden' must be a whole number"),
        (IRIS + 'methods = ["ga"]\n[settings]\nmutation_rate = nan', "must be from 0 to 1"),
        (IRIS + 'methods = ["ga"]\n[settings]\ntopology = "rings"', "the nearest is 'ring'"),
        (IRIS + 'methods = ["ge-bounds"]\n[settings]\nmax_evaluations = 5', "is too small"),
        ('datasets = ["irs"]', "the nearest is 'iris'"),
        ('datasets = ["iris", "iris"]', "two data sets are named 'iris'"),
        ('datasets = ["absent.csv"]', "there is no file"),
        ('datasets = ["a\\u0000b.csv"]', "there is no file"),
        ('datasets = [{ name = "iris", targte = 1 }]', "the nearest is 'target'"),
        ('datasets = [{ name = "iris", target = "klass" }]', "the nearest is 'class'"),
        ('datasets = [{ name = "iris", task = "regress" }]', "the nearest is 'regression'"),
        ('datasets = [{ name = "a", train = "a.train" }]', "given splits need"),
        ('datasets = [{ name = "a", train = "a{fold}.train", test = "a{fold}.test" }]', "a1.train"),
    ],
    ids=lambda text: text.removeprefix(IRIS)[:40],
)
def test_mistakes_in_a_job_file(job, message, here):
    (here / "job.toml").write_text(job)
    assert_refused(here, ["run", "job.toml"], message)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("rnu iris", "invalid choice"),
        ("run", "required"),
        ("run absent.toml", "absent.toml: No such file"),
        ("run a.toml iris", "one job file"),
        ("run a.toml --target 2", "--target is for data sets"),
        ("run iris --fold 3", "unrecognized arguments: --fold"),
        ("run iris --folds x", "--folds"),
        ("run iris --set hidden", "KEY=VALUE"),
        ("run iris --set hidden=many", "must be a whole number, not 'many'"),
        ("run iris --set scale=no", "true or false"),
        ("run iris --set seeds=3", "--seeds"),
        ("run iris --method ga --islands 0", "'islands' must be from 1"),
        ("run iris --threads 0", "--threads"),
        ("run iris --max-time nan", "--max-time"),
        ("run iris --out notes.txt", "as the study folder"),
        ("run iris --method ga --islands 4096 --set population=100000 --set hidden=9999", "GiB of memory"),
        ("resume .", "not a study folder"),
        ("status absent", "not a study folder"),
        ("report notes.txt", "not a study folder"),
        ("export . --model m.h5", "not a study folder"),
        ("fit iris", "--model"),
        ("fit iris --model absent/m.h5", "cannot write"),
        ("fit iris --model notes.txt", "will not be replaced"),
        ("fit iris --model .", "will not be replaced"),
        ("fit iris --model m.h5 --seed -1", "the seed"),
        ("fit notes.txt --model m.h5", "notes.txt"),
        ("predict absent.h5 iris", "cannot read absent.h5"),
        ("predict notes.txt iris", "not a parge model"),
        ("fit iris --model m.h5 --max-time 5", "needs --out"),
        ("inspect .", "is a directory"),
        ("inspect bbob/f8-d10", "is an objective, not a table"),
        ("fit job.toml --model m.h5", "is a job file, not a table"),
    ],
)
def test_mistakes_on_the_command_line(line, message, here):
    (here / "notes.txt").touch()
    assert_refused(here, line.split(), message)


@pytest.mark.parametrize("line", ["run iris --out {}", "resume {}", "report {}", "fit iris --model {}/m.h5"])
def test_a_path_that_cannot_be_examined(line, here):
    assert_refused(here, line.format("a" * 300).split(), "a" * 300)


def test_a_mistake_ends_a_real_process_with_one_line():
    done = subprocess.run([sys.executable, "-m", "parge", "status", "."], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)


def test_help_loads_no_heavy_library():
    words = [sys.executable, "-X", "importtime", "-m", "parge", "--help"]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    assert "predict" in done.stdout
    assert "numpy" not in done.stderr


def test_windows_gets_one_line_and_no_traceback():
    script = "import signal, sys; del signal.SIGUSR1; from parge.cli import main"
    words = [sys.executable, "-c", f"{script}; sys.platform = 'win32'; main()"]
    done = subprocess.run(words, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and "WSL" in done.stderr


@pytest.mark.parametrize(
    ("line", "name", "package"),
    [
        ("run gym/CartPole-v1", "gym", "gymnasium"),
        ("run bbob/f1-d2", "bbob", "ioh"),
    ],
)
def test_a_missing_extra_is_named_with_its_command(line, name, package, here, monkeypatch):
    monkeypatch.setitem(sys.modules, package, None)
    assert_refused(
        here, line.split(), f"`{name}` extra: {shlex.quote(sys.executable)} -m pip install {package}"
    )

import os
import subprocess
import sys

from studies import command


def test_labels_reach_an_ascii_output_as_utf8(here):
    rows = "".join(f"{x},{'sí' if x > 9 else 'não'}\n" for x in range(20))
    (here / "answers.csv").write_text(f"x,answer\n{rows}", encoding="utf-8")
    assert command("fit", "answers.csv", "--method", "lbfgs", "--model", "answers.h5")[0] == 0
    done = subprocess.run(
        [sys.executable, "-m", "parge", "predict", "answers.h5", "answers.csv"],
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
        capture_output=True,
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert set(done.stdout.decode().split()) == {"prediction", "sí", "não"}


def test_status_refuses_a_path_that_cannot_be_examined():
    status, _, err = command("status", "x" * 5000)
    assert status == 2
    assert "is not a study folder" in err


def test_a_whole_number_too_large_for_a_float_is_out_of_range():
    status, _, err = command("run", "iris", "--method", "ga", "--set", f"mutation_rate={10**400}")
    assert status == 2
    assert "'mutation_rate' must be from 0 to 1" in err

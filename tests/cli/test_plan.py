import pytest
from studies import command

PLAN = "plan", "iris", "wine", "--folds", 2, "--seeds", 3, "--set", "generations=3", "--set", "population=10"


@pytest.mark.parametrize("ranks", [1, 1024])
def test_a_plan_is_labelled_as_simulated_and_writes_nothing(here, ranks):
    status, out, _ = command(*PLAN, "--ranks", ranks)
    assert status == 0
    assert "12 runs (2 data sets x 1 method x 2 folds x 3 seeds)" in out
    assert f"Simulated for {ranks:,} rank" in out
    assert all(figure in out for figure in ("core-hours", "wall time", "efficiency"))
    assert not list(here.iterdir())


@pytest.mark.parametrize("ranks", [0, -3, 10**9, "many"])
def test_a_bad_rank_count_is_refused(ranks):
    status, out, err = command(*PLAN, "--ranks", ranks)
    assert (status, out) == (2, "")
    assert "--ranks" in err


def test_a_sample_that_fails_names_its_run(monkeypatch):
    monkeypatch.setenv("FRAGILE_BREAKS", "1")
    status, _, err = command(*PLAN, "--method", "studies:Fragile", "--ranks", 2)
    assert status == 2
    assert "the trainer broke" in err

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.model_selection import KFold, StratifiedKFold

from parge.data.dataset import Dataset, Feature, Schema
from parge.data.load import load
from parge.data.source import Source
from parge.data.splits import assign_folds, unsplit
from parge.errors import InputError
from parge.network.architecture import Network
from parge.problems.training_rows import InnerFold, TrainingRows


def table(targets, task="regression", **arrays):
    schema = Schema((Feature("x"),), "y", task)
    return Dataset("set", schema, np.zeros((len(targets), 1)), targets, *unsplit(len(targets)), **arrays)


@st.composite
def constrained(draw):
    """Rows with groups, an order or both."""
    rows = draw(st.integers(12, 80))
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    groups, order = (
        rng.integers(draw(st.integers(3, 30)), size=rows),
        rng.integers(draw(st.integers(6, 60)), size=rows) / 2,
    )
    if draw(st.booleans()):  # subjects come and go
        groups, order = np.sort(groups), np.sort(order)
    arrays = draw(st.sampled_from([{"groups": groups}, {"order": order}, {"groups": groups, "order": order}]))
    return table(
        rng.integers(2, size=rows) * 1.0, draw(st.sampled_from(["classification", "regression"])), **arrays
    )


@pytest.mark.filterwarnings("ignore:The least populated class")
@given(st.lists(st.integers(0, 6), min_size=5, max_size=60), st.integers(2, 5), st.booleans())
def test_shuffled_folds_are_those_of_scikit_learn(labels, count, classes):
    folds = assign_folds(table(np.array(labels, float), "classification" if classes else "regression"), count)
    kind = StratifiedKFold if classes and np.bincount(labels).max() >= count else KFold
    for fold, (_, test) in enumerate(kind(count, shuffle=True, random_state=0).split(labels, labels), 1):
        assert_array_equal(np.flatnonzero(folds == fold), test)


def assert_honest(dataset, train, test):
    assert len(train) and len(test)
    assert not set(train) & set(test)
    if dataset.groups is not None:
        assert not set(dataset.groups[train]) & set(dataset.groups[test])
    if dataset.order is not None:
        assert dataset.order[train].max() < dataset.order[test].min()


@settings(max_examples=200)
@given(constrained(), st.integers(2, 5))
def test_no_group_and_no_later_row_trains_for_its_test_rows(dataset, count):
    try:
        dataset = replace(dataset, folds=assign_folds(dataset, count))
    except InputError as error:
        assume("too few" not in str(error))
    for fold in range(1, count + 1):
        assert_honest(dataset, dataset.train_rows(fold), dataset.test_rows(fold))
    assert dataset.order is not None or dataset.folds.all()


@settings(max_examples=200)
@given(constrained(), st.integers(0, 3), st.integers(0, 9))
def test_inner_folds_follow_the_same_groups_and_order(dataset, fold, seed):
    numbered = np.arange(len(dataset.targets))[:, None]
    rows = TrainingRows(
        numbered, dataset.targets, Network(1, 1, 0, "scalar"), None, dataset.groups, dataset.order
    )
    assert_honest(
        dataset,
        *(rows.subset(InnerFold(seed, 4, fold, side)).inputs[:, 0].astype(int) for side in (False, True)),
    )


def test_forward_folds_train_on_all_that_came_before():
    dataset = table(np.zeros(8), order=np.array([7.0, 6, 5, 4, 3, 2, 1, 0]))
    dataset = replace(dataset, folds=assign_folds(dataset, 3))
    assert dataset.folds.tolist() == [3, 3, 2, 2, 1, 1, 0, 0]
    assert dataset.train_rows(2).tolist() == [4, 5, 6, 7]


def test_group_folds_are_stratified():
    dataset = table(np.repeat([0.0, 1], [30, 10]), "classification", groups=np.arange(20).repeat(2))
    assert np.bincount(assign_folds(dataset, 5), dataset.targets).tolist() == [0, 2, 2, 2, 2, 2]


@pytest.mark.parametrize(
    ("key", "message"),
    [("groups", "groups for 5 folds; give --folds 3"), ("order", "--folds 2, or --order-by none")],
)
def test_too_few_groups_or_times_are_refused(key, message):
    with pytest.raises(InputError, match=message):
        assign_folds(table(np.zeros(9), **{key: np.arange(9) % 3}), 5)


@pytest.mark.filterwarnings("error")
@given(st.lists(st.integers(0, 3), min_size=6, max_size=60), st.integers(2, 6))
def test_folds_are_even_stratified_and_repeatable(labels, count):
    targets = np.array(labels, dtype=float)
    folds = assign_folds(table(targets, "classification"), count)
    assert_array_equal(folds, assign_folds(replace(table(targets, "classification"), name="renamed"), count))
    assert np.ptp(np.bincount(folds, minlength=count + 1)[1:]) <= 1
    if np.bincount(labels).max() >= count:
        for label in set(labels):
            assert np.ptp(np.bincount(folds[targets == label], minlength=count + 1)[1:]) <= 1


def test_regression_folds_are_shuffled():
    folds = assign_folds(table(np.arange(30.0)), 3)
    assert np.bincount(folds).tolist() == [0, 10, 10, 10]
    assert len(set(folds[:10])) == 3


@pytest.mark.parametrize(
    ("folds", "message"),
    [
        (1, "at least 2 folds"),
        (5, "4 rows, too few for 5 folds"),
        (2, "one class in the training rows of fold"),
    ],
)
def test_impossible_folds_are_refused(read, folds, message):
    with pytest.raises(InputError, match=message):
        read("x,y\n1,a\n2,a\n3,a\n4,b\n", folds=folds)


@pytest.fixture
def given_splits(write, tmp_path):
    write("x,c,y\n1,m,2\n2,n,10\n", "1.train")
    write("y,x,c\n10.000000,3,a\nother,4,7\n", "1.test")
    write("x,c,y\n5,m,10\n6,m,2\n7,n,2\n", "2.train")
    write("x,c,y\n8,n,2\n", "2.test")
    train, test = (str(tmp_path / f"{{fold}}.{role}") for role in ("train", "test"))
    return Source("given", train=train, test=test)


def test_given_splits_keep_their_rows_and_add_what_training_lacks(given_splits):
    dataset, reading = load(given_splits, 2)
    assert dataset.schema.classes == ("2", "10", "other")
    assert dataset.schema.columns[1].categories == ("7", "a", "m", "n")
    assert_array_equal(dataset.targets, [0, 1, 1, 2, 1, 0, 0, 0])
    x = dataset.features[:, 0]
    assert [x[dataset.train_rows(fold)].tolist() for fold in (1, 2)] == [[1, 2], [5, 6, 7]]
    assert [x[dataset.test_rows(fold)].tolist() for fold in (1, 2)] == [[3, 4], [8]]
    assert reading.rows == len(load(given_splits, None)[0].targets) == 4


def test_test_rows_cannot_change_a_columns_type(given_splits, write):
    write("x,c,y\n" + "word,m,2\n" * 9, "1.test")
    with pytest.raises(InputError, match=r"1\.test, line 2, column 'x': 'word' is not a number"):
        load(given_splits, 1)


def test_given_splits_must_exist(given_splits):
    with pytest.raises(InputError, match=r"cannot read .*3\.train"):
        load(given_splits, 3)
    single = Source("one", train=given_splits.train.format(fold=1), test=given_splits.test.format(fold=1))
    assert load(single, 1)[0].test_rows(1).tolist() == [2, 3]
    with pytest.raises(InputError, match="set folds = 1"):
        load(single, 10)


def test_given_splits_keep_their_groups_for_inner_folds_and_warn_of_a_shared_one(write):
    rows = [f"P{row // 2},{row % 5},{row % 3}.5\n" for row in range(12)]
    train, test = (
        write("patient,x,y\n" + "".join(part), name) for part, name in [(rows[:9], "a"), (rows[9:], "b")]
    )
    dataset, summary = load(Source("given", train=train, test=test), 1)
    assert_array_equal(dataset.groups, np.arange(6).repeat(2))
    assert dataset.train_rows(1).tolist() == list(range(9))
    assert "a group on both sides" in summary.line()

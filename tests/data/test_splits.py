import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from parge.data.load import load
from parge.data.source import Source
from parge.data.splits import assign_folds
from parge.errors import InputError


@pytest.mark.filterwarnings("error")
@given(st.lists(st.integers(0, 3), min_size=6, max_size=60), st.integers(2, 6))
def test_folds_are_even_stratified_and_repeatable(labels, count):
    targets = np.array(labels, dtype=float)
    folds = assign_folds("set", targets, "classification", count)
    assert_array_equal(folds, assign_folds("renamed", targets, "classification", count))
    assert np.ptp(np.bincount(folds, minlength=count + 1)[1:]) <= 1
    if np.bincount(labels).max() >= count:
        for label in set(labels):
            assert np.ptp(np.bincount(folds[targets == label], minlength=count + 1)[1:]) <= 1


def test_regression_folds_are_shuffled():
    folds = assign_folds("set", np.arange(30.0), "regression", 3)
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

"""Invented tables, shaped after public ones: leaks that must be caught, and features that must stay."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from parge.data.load import load, source_for
from parge.errors import InputError
from parge.problems.table_case import TableCase


def noise(rows, seed=0):
    return np.random.default_rng(seed).normal(size=rows).round(3)


def picks(values, rows, seed=0):
    return np.random.default_rng(seed).choice(values, rows)


def by_class(rows=90):
    """Noise, sorted by class."""
    return pd.DataFrame({"a": noise(rows, 1), "b": noise(rows, 2), "y": np.repeat(list("pqr"), rows // 3)})


def trend(values):
    rows = len(values)
    return pd.DataFrame({"a": noise(rows, 1), "y": (np.arange(rows) * 10 / rows + noise(rows, 2)).round(3)})


def visits(subjects=30, each=5, classes=True):
    """Each subject's rows are near copies, and its outcome has nothing to do with them."""
    rows = subjects * each
    frame = pd.DataFrame(
        {
            name: noise(subjects, seed).repeat(each) + noise(rows, seed + 9) / 10
            for seed, name in enumerate("abc")
        }
    )
    outcome = (
        picks(["ill", "well"], subjects).repeat(each)
        if classes
        else noise(subjects, 7).repeat(each) + noise(rows) / 9
    )
    return frame.assign(y=outcome)


def first(name, values, frame):
    return pd.concat([pd.DataFrame({name: list(values)}), frame], axis=1)


def days(rows, step="D"):
    return pd.date_range("2031-01-05", periods=rows, freq=step)


def numbered(pattern, subjects=30, each=5):
    return [pattern.format(subject) for subject in range(1, subjects + 1) for _ in range(each)]


def words(count):
    return [
        "".join(letters)
        for letters in itertools.islice(itertools.product("bdgklmnprst", "aeiou", repeat=2), count)
    ]


@pytest.fixture
def summary(read):
    def summary(frame, named=True, **options):
        return read(frame.to_csv(index=False, header=named), **options)[1]

    return summary


COUNTERS = {
    "from 0": np.arange(90),
    "from 1": np.arange(1, 91),
    "from 5001": np.arange(5001, 5091),
    "falling": np.arange(90, 0, -1),
    "with gaps": np.sort(np.random.default_rng(0).permutation(120)[:90]),
}
ID_HEADINGS = (
    "Id|PassengerId|customerid|Sl_No|S.No|Unnamed: 0|rownames|row.names|#|index|Obs|case|UDI|instant"
)
ID_HEADINGS += "|Sample code number|record_number|Nr.|RunOrder|V1|X|k|Akte|编号|Invoice No|subject"


@pytest.mark.parametrize("heading", ID_HEADINGS.split("|"))
@pytest.mark.parametrize("counter", COUNTERS)
def test_a_counter_of_sorted_rows_is_left_out(summary, heading, counter):
    found = summary(first(heading, COUNTERS[counter], by_class()))
    assert (list(found.columns_left_out), found.group, found.order_by) == ([heading], None, None)


LEFT_OUT = {
    "shuffled numbers": first("k", range(90), by_class()).sample(frac=1, random_state=0),
    "long numbers": first("account_id", picks(10**9, 90), by_class()),
    "a counter beside a trend": first("No", range(1, 61), trend(range(60))),
    "an unrelated counter": first(
        "k", range(60), trend(range(60)).sample(frac=1, random_state=0, ignore_index=True)
    ),
    "an index that starts again": first("Unnamed: 0", [*range(45)] * 2, by_class()),
    "surnames": first("Surname", picks(words(2500), 9000), by_class(9000)),
    "names that mostly differ": first("model", picks(words(250), 90), by_class()),
    "serials with prefixes": first(
        "bill", [f"{'C' * (n % 9 == 0)}{53000 + n}" for n in range(90)], by_class()
    ),
}


@pytest.mark.parametrize("kind", LEFT_OUT)
def test_other_identifiers_are_left_out_unless_kept(summary, kind):
    frame = LEFT_OUT[kind]
    found = summary(frame)
    assert (list(found.columns_left_out), found.group) == ([frame.columns[0]], None)
    if kind != "surnames":
        assert summary(frame, keep=("1",)).features == frame.shape[1] - 1


def test_record_numbers_need_no_header(summary):
    numbers = np.sort(picks(9_000_000, 90) + 800_000)
    numbers[[10, 50]] = 8670, numbers[49]
    found = summary(first("", numbers, by_class()), named=False)
    assert (list(found.columns_left_out), found.group) == (["column 1"], "column 1")


def design(**factors):
    frame = pd.DataFrame(itertools.product(*factors.values()), columns=list(factors))
    effects = sum(pd.factorize(frame[name])[0] / len(levels) for name, levels in factors.items())
    return frame.assign(y=(effects + noise(len(frame)) / 20).round(3))


AGES = picks(range(18, 60), 400)
FEATURES = {
    "a year": first("year", range(1961, 2021), trend(range(60))),
    "a year in another language": first("Jahr", range(1961, 2021), trend(range(60))),
    "a year that decides the class": first("year", range(1931, 2021), by_class()),
    "a dose": first("dose", range(1, 21), trend(range(20))),
    "a long series of doses": first("Dose (mg)", range(1, 91), by_class()),
    "a dose under an unknown name": first("nitrate", range(1, 22), by_class(21)),
    "steps of ten": first("rpm", range(10, 910, 10), by_class()),
    "the only column": first("k", range(1, 91), by_class()[["y"]]),
    "the only column, a number": first("number", range(1, 61), trend(range(60))[["y"]]),
    "an atomic number": first("atomic number", range(1, 61), trend(range(60))),
    "a factorial design": design(f=range(1, 13), g=range(1, 11), h=range(1, 8)),
    "a design of coded levels": design(
        variety=[f"V{n}" for n in range(12)], block=range(1, 7), time=range(12)
    ),
    "replicates in time": design(day=range(1, 15), heat=range(8), replicate=[1, 2, 3]),
    "a field's rows": design(row=range(1, 13), col=range(1, 13)),
    "an age that others follow": pd.DataFrame(
        {"v": AGES, "w": AGES + noise(400), "y": 2 * AGES + noise(400, 1)}
    ),
    "distinct prices": first("x1", picks(range(100_000, 900_000), 90), by_class()),
    "a gas": first("NO", np.random.default_rng(0).permutation(400)[:21], by_class(21)),
    "an index of something": first("price index", range(100, 121), trend(range(21))),
    "an inner diameter": first("ID", 5 + noise(90), by_class()),
    "school subjects": first("subject", picks(["art", "maths", "music", "law"], 90), by_class()),
    "being a student": first("student", picks(["yes", "no"], 90), by_class()),
    "a count of patients": first("patients", picks(20, 90), by_class()),
    "a patient's age": first("patient_age", picks(range(30, 50), 90), by_class()),
    "a category's code": first("region_id", picks(12, 900), by_class(900)),
    "coded purposes": first("purpose", picks([f"A4{n}" for n in range(11)], 900), by_class(900)),
    "treatments that show in everything": first("treatment", numbered("T{}"), visits()),
    "fifty states": first("state", picks(words(50), 300), by_class(300)),
    "versions": first("release", picks([f"1.{n}.10" for n in range(1, 13)], 90), by_class()),
    "ranges": first("band", picks([f"{n}-{n + 4}" for n in range(0, 60, 5)], 90), by_class()),
    "dilutions": first("titre", picks(["1:10", "1:20", "1:160"], 90), by_class()),
    "words that start like months": first("race", picks(["Marathon 2019", "Junior 2020"], 90), by_class()),
    "a household's size": first("household", picks(12, 90), by_class()),
    "months": first("month", picks(["jan", "may", "oct"], 90), by_class()),
}


@pytest.mark.parametrize("kind", FEATURES)
def test_a_real_feature_stays(summary, kind):
    found = summary(FEATURES[kind])
    assert (found.columns_left_out, found.group, found.order_by) == ({}, None, None)
    assert "dates" not in found.line()


GROUPS = {
    "a numbered subject": first("subject#", numbered("{}"), visits()),
    "a speaker's name": first("Speaker Number", np.repeat(words(15), 6), by_class()),
    "a plain id": first("id", numbered("{}", 30, 3), by_class()),
    "a few patients": first("PatientID", numbered("{}", 5, 18), by_class()),
    "an id that seldom repeats": first("id", [*range(7000, 7087), 7000, 7001, 7002], by_class()),
    "a machine": first("machine_id", numbered("{}", 12, 40), visits(12, 40)),
    "replicates of a sample": first("sample", numbered("{}"), visits(classes=False)),
    "codes under any heading": first("who", numbered("S{:02}"), visits()),
    "codes with a numeric target": first("who", numbered("u_{}"), visits(classes=False)),
    "numbers under any heading": first("Tier", numbered("{}"), visits()),
    "rows in any order": first("Tier", numbered("{}"), visits()).sample(frac=1, random_state=0),
    "takes of a recording": first("name", [f"voice_S{n // 5}_{n % 5}" for n in range(150)], visits()),
    "patients who hold visits": first(
        "patient", numbered("{}", 15, 10), first("visit_id", numbered("{}"), visits())
    ),
    "users who cross items": first("userId", numbered("{}"), first("movieId", picks(50, 150), visits())),
}


@pytest.mark.parametrize("kind", GROUPS)
def test_an_identifier_that_repeats_groups_the_folds(read, summary, kind):
    frame = GROUPS[kind]
    dataset, found = read(frame.to_csv(index=False), folds=5)
    assert found.group == frame.columns[0] in found.columns_left_out
    assert (pd.Series(dataset.folds).groupby(frame.iloc[:, 0].to_numpy()).nunique() == 1).all()
    assert summary(frame, drop=("1",)).group == found.group
    assert summary(frame, group="none").group is None
    assert found.group not in (kept := summary(frame, keep=("1",))).columns_left_out
    assert kept.group != found.group


@pytest.mark.parametrize(
    ("frame", "message", "settled"),
    [
        (first("k", range(60), trend(range(60))), "'k' counts up.*--keep.*--drop", {"keep": ("k",)}),
        (
            first("strain", np.repeat(words(30), 5), visits()),
            "'strain' .*--keep.*--group",
            {"group": "strain"},
        ),
        (
            first("subject", np.repeat(words(5), 9), visits(5, 9)),
            "'subject' .*--keep.*--group",
            {"keep": ("1",)},
        ),
        (
            first("speaker", numbered("{}"), first("patient", picks(20, 150), visits())),
            "with --group",
            {"group": "2"},
        ),
        (
            first("who", numbered("S{}"), visits().assign(a=noise(150), b=1, c=2)),
            "--keep.*--group",
            {"group": "1"},
        ),
        (visits().assign(patient=numbered("P{}")), "'patient' looks like an identifier", {"target": "y"}),
        (first("Akte", 4000 + np.arange(90) ** 2, by_class()), "--keep.*--drop", {"drop": ("Akte",)}),
        (first("id", range(90), by_class()[["y"]]), "no feature.*--keep", {"keep": ("id",)}),
        (by_class().assign(id=range(90)), "'id' looks like an identifier.*--target", {"target": "y"}),
        (first("d", ["01/02/2031", "03/04/2031"] * 45, by_class()), "line 2.*ambiguous", {"drop": ("d",)}),
    ],
)
def test_a_doubt_is_refused_with_the_option_that_settles_it(summary, frame, message, settled):
    with pytest.raises(InputError, match=message):
        summary(frame)
    assert summary(frame, **settled).rows == len(frame)


WALK = pd.DataFrame({"a": noise(120, 1), "y": noise(120).cumsum().round(3)})
ORDERED = {
    "rising": first("d", days(120), WALK),
    "falling": first("d", days(120)[::-1], WALK),
    "several rows a day": first("d", days(30).repeat(4), WALK),
    "a few out of place": first(
        "d", days(120)[[1, 0, *range(2, 60), 65, *range(60, 65), *range(66, 120)]], WALK
    ),
    "a gap": first("d", days(120).where(np.arange(120) != 7), WALK),
    "by town, then by date": first("d", np.tile(days(40), 3), first("town", np.repeat(words(3), 40), WALK)),
    "packed into a number": first("date", days(120).strftime("%Y%m%d"), WALK),
    "seconds since 1970": first("time", 1_900_000_000 + 60 * np.arange(120), WALK),
    "a spreadsheet's serial days": first("day", 47_000 + np.arange(120), WALK),
    "the numbered days of a series": first("day", range(120), WALK),
    "years of twelve months": first("year", np.arange(1950, 1962).repeat(10), WALK),
    "one day's times": first("Time", days(120, "min").strftime("%H:%M"), WALK),
}


@pytest.mark.parametrize("kind", ORDERED)
def test_rows_in_date_order_get_forward_folds(summary, kind):
    frame = ORDERED[kind]
    found = summary(frame, folds=10)
    assert (found.order_by, found.columns_left_out) == (frame.columns[0], {})
    assert summary(frame, order_by="none").order_by is summary(frame, keep=("1",)).order_by is None


def test_any_number_can_order_the_folds_but_no_word_or_gap(read):
    frame = first("k", noise(90), first("word", picks(words(3), 90), by_class()))
    dataset, _ = read(frame.to_csv(index=False), folds=3, order_by="k")
    assert frame["k"][dataset.train_rows(2)].max() < frame["k"][dataset.test_rows(2)].min()
    with pytest.raises(InputError, match=r"line 2, column 'word'.*no date or number"):
        read(frame.to_csv(index=False), order_by="word")
    with pytest.raises(InputError, match=r"line 5, column 'k'.*missing"):
        read(frame.assign(k=frame["k"].where(frame.index != 3)).to_csv(index=False), order_by="k")


LAYOUTS = "%Y-%m-%d|%Y/%m/%d|%d/%m/%Y|%m/%d/%Y|%-m/%-d/%y|%d.%m.%Y|%d-%b-%y|%d %B %Y|%b %d, %Y|%a %d %b %Y"
LAYOUTS += "|%Y-%m-%dT%H:%M:%SZ|%Y-%m-%d %H:%M:%S+00:00|%Y%m%dT%H%M%S|%m/%d/%Y %I:%M %p|%d/%m/%Y %H:%M:%S"


@pytest.mark.parametrize("layout", LAYOUTS.split("|"))
def test_dates_are_days_since_1970(read, read_features, write, layout):
    dates = days(21, "30h" if ":" in layout or "T" in layout else "D")
    frame = first("d", dates.strftime(layout), by_class(21))
    dataset, _ = read(frame.to_csv(index=False))
    assert_allclose(dataset.features[:, 0], [date.timestamp() / 86400 for date in dates], rtol=1e-14)
    # One date may be ambiguous, but the model remembers how to read it.
    for new in frame[:1], frame[:1].assign(d=dates[:1]):
        assert_array_equal(
            read_features(write(new.to_csv(index=False)), dataset.schema), dataset.features[:1]
        )


def test_times_are_hours(read):
    dataset, _ = read("t,y\n9:30,a\n12:15 am,b\n1:00:36 PM,a\n26:00,b\n")
    assert_allclose(dataset.features[:, 0], [9.5, 0.25, 13.01, 26])


def test_a_slip_among_dates_is_named(summary):
    with pytest.raises(InputError, match="line 22, column 'd': '2031-02-30' is not a date"):
        summary(first("d", [*days(20).strftime("%Y-%m-%d"), "2031-02-30"], by_class(21)))


def test_a_linear_copy_of_a_numeric_target_gets_a_warning(summary):
    copy = 1.8 * WALK["y"] + 32
    for values in copy, copy.where(WALK.index != 4):
        assert "warning: 'b' repeats the target" in summary(WALK.assign(b=values), target="y").line()
    assert "warning" not in summary(WALK).line()


ADDED = {
    "id": lambda rows, rng: rng.permutation(10**6)[:rows],
    "Row No.": lambda rows, rng: np.arange(rows) + rng.integers(3000),
    "index": lambda rows, rng: rng.permutation(rows),
    "name": lambda rows, rng: rng.permutation(words(rows)),
    "ref": lambda rows, rng: [f"R-{number:04}" for number in range(rows)],
    "tag": lambda rows, rng: [rng.bytes(8).hex() + "x" for _ in range(rows)],
}
BASES = [by_class(), by_class(12), WALK, *GROUPS.values(), *ORDERED.values(), *FEATURES.values()]


@given(st.sampled_from(BASES), st.sampled_from(list(ADDED)), st.integers(0, 5), st.integers(0, 99))
def test_adding_a_counter_or_an_identifier_changes_nothing(tmp_path_factory, frame, heading, place, seed):
    assume(heading.casefold() not in frame.columns.str.casefold() and "number" not in frame)
    wider = frame.copy()
    values = ADDED[heading](len(frame), np.random.default_rng(seed))
    wider.insert(place % frame.shape[1], heading, values)
    path, found = tmp_path_factory.getbasetemp() / "added.csv", []
    for table in frame, wider:
        table.to_csv(path, index=False)
        found.append(TableCase(load(source_for(str(path)), 3)[0]).facts())
    assert found[0] == found[1]  # with the digest of all that a run is given


def test_the_suite_and_the_papers_sets_keep_their_columns_and_shuffled_folds(shared_data):
    for path in sorted([*shared_data.glob("suite/*.csv"), *shared_data.glob("clean/*.csv")]):
        if path.stem != "peers":
            found = load(source_for(str(path)), None)[1]
            assert (found.columns_left_out, found.group, found.order_by) == ({}, None, None), path


@pytest.mark.parametrize(("step", "layout"), [("MS", "%b-%y"), ("D", "%b-%d"), ("W-MON", "%G-W%V")])
def test_months_as_excel_writes_them_and_iso_weeks_order_the_folds(step, layout, tmp_path):
    when = pd.date_range("1998-01-01", periods=60, freq=step).strftime(layout)
    values = np.random.default_rng(0).normal(size=(2, 60))
    pd.DataFrame({"when": when, "x": values[0], "y": values[1]}).to_csv(tmp_path / "t.csv", index=False)
    dataset, _ = load(source_for(str(tmp_path / "t.csv")), 3)
    assert dataset.train_rows(2).max() < dataset.test_rows(2).min()

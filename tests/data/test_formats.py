import bz2
import csv
import gzip
import io
import lzma
import resource
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from parge.data.dataset import Feature
from parge.data.load import load, source_for
from parge.errors import InputError

CLEAN = "size,colour,count,kind\n1.5,grün,3,a\n-2.25,dark red,?,b\n0.125,grün,7,a\n4.0,dark red,1,b\n"
FEATURES = [[1.5, 1, 3], [-2.25, 0, np.nan], [0.125, 1, 7], [4, 0, 1]]
ROWS = [line.split(",") for line in CLEAN.splitlines()]


def joined(separator, cell="{}", end="\n"):
    return "".join(separator.join(map(cell.format, row)) + end for row in ROWS)


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def zipped(*names):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name in names:
            archive.writestr(zipfile.ZipInfo(name), CLEAN, zipfile.ZIP_DEFLATED)
    return stream.getvalue()


SAVED = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": joined("\t", end="\r\n").encode("utf-16"),
    "windows code page": CLEAN.encode("cp1252"),
    "separate accents": CLEAN.replace("ü", "u\u0308", 1),
    "old mac line ends": joined(",", end="\r"),
    "semicolons": joined(";"),
    "decimal commas": joined(";").replace(".", ","),
    "quoted decimal commas": joined(",", '"{}"').replace(".", ","),
    "spaces and decimal commas": joined("  ", '"{}"').replace(".", ","),
    "bars": joined("|"),
    "padded": joined(",", "  {} "),
    "trailing separators": joined(",", end=",\n"),
    "trailing separators below the header": joined(",", end=",\n").replace(",\n", "\n", 1),
    "a header that ends in a separator": CLEAN.replace("\n", ",\n", 1),
    "title": "Field survey, 2020\n\n" + CLEAN,
    "padded titles": "Survey,,,\nRows,4,,\n,,,\n" + CLEAN,
    "separator line": "sep=;\n" + joined(";"),
    "comment as header": "# " + CLEAN,
    "empty rows": CLEAN.replace("a\n", "a\n\n  \n") + ",,,\n",
    "line break in a cell": CLEAN.replace("dark red", '"dark\nred"') + "\n",
    "pandas index": "".join(f"{i - 1 if i else ''},{','.join(row)}\n" for i, row in enumerate(ROWS)),
    "R row names": "".join(f"{f'{i},' if i else ''}{','.join(row)}\n" for i, row in enumerate(ROWS)),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped("data/", "data/table.csv", "__MACOSX/._table.csv"),
    **{f"missing as {mark!r}": CLEAN.replace("?", mark) for mark in ("", "NA", "<null>", "NaN", "#DIV/0!")},
}


@pytest.fixture(params=[1, 30, 1 << 20])
def any_blocks(request, monkeypatch):
    """A large file is mapped, and parsed in blocks. Neither must show."""
    monkeypatch.setattr("parge.data.readers.content._PIECE", request.param)
    monkeypatch.setattr("parge.data.readers.parser._BLOCK_BYTES", request.param)


@pytest.mark.usefixtures("any_blocks")
@pytest.mark.parametrize("way", SAVED)
def test_a_table_reads_the_same_however_it_is_saved(read, way):
    dataset, _ = read(SAVED[way])
    assert dataset.schema.columns == (
        Feature("size"),
        Feature("colour", ("dark red", "grün")),
        Feature("count"),
    )
    assert (dataset.schema.target, dataset.schema.classes) == ("kind", ("a", "b"))
    assert_array_equal(dataset.features, FEATURES)
    assert_array_equal(dataset.targets, [0, 1, 0, 1])


@pytest.mark.parametrize(
    "style",
    [
        "{:,.2f}".format,
        "${:,.2f}".format,
        "{:.2%}".format,
        lambda value: f"{value:_.2f} €".replace(".", ",").replace("_", "."),
        lambda value: f"{value:_.2f}".replace(".", ",").replace("_", "\N{NO-BREAK SPACE}"),
        lambda value: f"{value:.2f}".replace("-", "\N{MINUS SIGN}"),
        lambda value: f"({-value})" if value < 0 else value,
    ],
)
def test_formatted_numbers_are_read_as_plain_ones(read, style):
    values = (np.arange(-6, 7) ** 7 / 4).tolist()
    dataset, summary = read("x,y\n" + "".join(f'"{style(value)}",{value > 0}\n' for value in values))
    assert dataset.features[:, 0].tolist() == values
    assert "formatted numbers" in summary.line()


def test_decimal_points_elsewhere_show_that_a_comma_groups_thousands(read):
    dataset, summary = read('x,count,y\n0.5,"3,363",a\n2.25,12,b\n')
    assert_array_equal(dataset.features, [[0.5, 3363], [2.25, 12]])
    assert "formatted numbers are read as plain ones ('count')" in summary.line()


@pytest.mark.usefixtures("any_blocks")
def test_a_workbook_is_read_from_its_largest_sheet(read):
    rows = [["Survey"], [], ["x", "y"], [0.1, "a"], [None, "b"], [], ["1e-7", "a"]]
    dataset, reading = read(workbook(notes=[["by", "me"]], data=rows), "book.XLSX")
    assert_array_equal(dataset.features, [[0.1], [np.nan], [1e-7]])
    assert "sheet, 'data'" in reading.line()


def test_a_fault_in_a_workbook_names_its_row(read):
    with pytest.raises(InputError, match="line 5, column 'x': 'oops'"):
        read(workbook(data=[["x", "y"], [1, "a"], [], [2, "b"], ["oops", "a"], [3, "b"]]), "book.xlsx")


ARFF = """% a comment
@RELATION things
@attribute 'the size' NUMERIC
@attribute grade {1, 2, 10}
@attribute note {'it\\'s, fine', "50%"}
@attribute class{yes,no}
@data
1.5, 10, 'it\\'s, fine', yes % why
% a comment, with commas
?, 2, "50%", no
"""


@pytest.mark.usefixtures("any_blocks")
def test_arff_follows_its_declarations(read):
    dataset, _ = read(ARFF, "things.arff")
    assert dataset.schema.columns == (
        Feature("the size"),
        Feature("grade", ("10", "2")),
        Feature("note", ("50%", "it's, fine")),
    )
    assert_array_equal(dataset.features, [[1.5, 0, 1], [np.nan, 1, 0]])
    assert_array_equal(dataset.targets, [1, 0])


def test_sparse_arff_leaves_out_zeros_and_first_values(read):
    head = "@relation r\n@attribute a real\n@attribute b {'x, y',z}\n@attribute c {p,q}\n@data\n"
    dataset, _ = read(head + "{0 1.5, 1 z, 2 q}\n{}\n{0 ?,1 'x, y'} % why\n3 z q\n")
    assert_array_equal(dataset.features, [[1.5, 1], [0, 0], [np.nan, 0], [3, 1]])
    assert_array_equal(dataset.targets, [1, 0, 0, 1])


def test_arff_weights_stay_with_their_rows(read):
    head = "@relation r\n@attribute a real\n@attribute c {p,'q}'}\n@data\n"
    dataset, summary = read(head + "1,p,{2}\n% none\n2,?,{3}\n{0 3, 1 'q}'}, {.5} % why\n4,'q}'\n5 p {4}\n")
    assert_array_equal(dataset.features[:, 0], [1, 3, 4, 5])
    assert_array_equal(dataset.weights, [2, 0.5, 1, 4])
    assert "weights" in summary.line()


def test_arff_dates_follow_their_pattern(read):
    head = """@relation r\n@attribute d date "dd/MM/yyyy HH'h'"\n"""
    head += "@attribute e date\n@attribute c {p,q}\n@data\n"
    dataset, _ = read(head + '"01/02/1970 12h",1970-01-02T06:00:00,p\n?,1970-01-03T00:00:00,q\n')
    assert_array_equal(dataset.features, [[31.5, 1.25], [np.nan, 2]])


@pytest.mark.usefixtures("any_blocks")
def test_libsvm_keeps_its_labels_and_indices(read, read_features, write):
    dataset, summary = read("# made up\n+1 qid:7 1:0.5 3:2\n-1 qid:7 2:1 # why\n-1 qid:9\n")
    assert_array_equal(dataset.features, [[0.5, 0, 2], [0, 1, 0], [0, 0, 0]])
    assert (dataset.schema.classes, summary.group) == (("-1", "+1"), "qid")
    assert_array_equal(read_features(write("0 2:4\n"), dataset.schema), [[0, 4, 0]])


@pytest.mark.usefixtures("any_blocks")
def test_parquet_reads_as_its_csv_does(read):
    frame = pd.read_csv(io.StringIO(CLEAN), na_values="?").astype({"count": "Int64", "kind": "category"})
    frame.index = pd.date_range("2031-01-01", periods=4, freq="36h", name="day")
    (one, _), (other, summary) = read(frame.to_csv()), read(frame.to_parquet(), "table.parquet")
    assert (one.schema, summary.order_by) == (other.schema, "day")
    assert_array_equal(one.features, other.features)


def test_parquet_leaves_out_nested_columns(read):
    frame = pd.DataFrame({"x": [1.5, 2.5], "tags": [[1], [2, 3]], "y": ["a", "b"]})
    dataset, summary = read(frame.to_parquet(), "table.parquet")
    assert dataset.schema.header == ("x", "y")
    assert "left out 'tags'" in summary.line()


def test_parquet_names_its_extra(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(InputError, match=r"`parquet` extra: .* -m pip install pyarrow"):
        read("PAR1PAR1", "table.parquet")


@pytest.mark.usefixtures("any_blocks")
def test_a_word_far_down_a_column_leaves_the_cells_above_as_written(read):
    dataset, _ = read("x,y\n" + "1,007\n2,TRUE\n" * 4 + "3,none\n")
    assert dataset.schema.classes == ("007", "TRUE", "none")


@pytest.mark.parametrize(
    "content",
    [
        "1.5\t2\t0\n3\t\t4\t1\n5\t6\t0\n",
        '1.5   2\t"a b"\n3     4\t"c d"\n5     6\t"a b"\n',
        "# made by me\n# x z y\n1.5 2 0\n3 4 1\n5 6 0\n",
    ],
)
def test_columns_that_are_lined_up(read, content):
    assert_array_equal(read(content)[0].features, [[1.5, 2], [3, 4], [5, 6]])


def test_a_last_row_graded_average_is_data(read):
    assert read("grade,y\ngood,1.5\ngood,2.5\naverage,0.5\n")[1].rows == 3


def test_another_format_is_named_under_its_compression(read):
    with pytest.raises(InputError, match=r"does not read \.jsonl files"):
        read(gzip.compress(b'{"x": 1, "y": 2}\n' * 3), "table.jsonl.gz")


def test_options_override_the_header_and_the_separator(read):
    assert read("7:3:0\n5:6:1\n2:2:0\n", separator=":", header=True)[0].schema.header == ("7", "3", "0")
    assert read("p,q,r\nn,n,b\ny,y,b\n", header=False)[1].rows == 3


@pytest.mark.parametrize(
    ("source", "message"),
    [("/dev/zero", "is a device"), ("<(yes 1,2)", "the limit is"), ("<(cat /dev/zero)", "memory")],
)
def test_an_endless_input_is_refused_under_a_memory_cap(source, message):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))

    script = f'OPENBLAS_NUM_THREADS=1 "$0" -m parge inspect {source}'
    reply = subprocess.run(
        ["bash", "-c", script, sys.executable], preexec_fn=cap, capture_output=True, text=True
    )
    assert reply.returncode == 2
    assert message in reply.stderr


def test_keel_names_its_inputs_and_output(read):
    head = "@relation r\n@attribute y real[0,9]\n@attribute a integer [1, 5]\n@attribute b real\n"
    dataset, reading = read(head + "@inputs a\n@outputs y\n@data\n0, <null>, 3\n1, 5, 4\n", "r.dat")
    assert (dataset.schema.target, dataset.schema.task) == ("y", "regression")
    assert_array_equal(dataset.features, [[np.nan], [5]])
    assert reading.columns_left_out == {"b": "not an input"}


@pytest.mark.usefixtures("any_blocks")
def test_the_authors_format_trusts_its_rows(read):
    dataset, _ = read("2\n2\n1 2 0.500000 \n3 4 0.000000 \n5 6 0.5\n", "a.train")
    assert_array_equal(dataset.features, [[1, 2], [3, 4], [5, 6]])
    assert dataset.schema.classes == ("0.000000", "0.500000")
    assert not dataset.schema.named


@pytest.mark.parametrize(
    ("content", "header", "rows"),
    [
        ("1,2,a\n3,4,b\n5,6,a\n", None, 3),
        ("  1   2\ta\n3 4   b\n", None, 2),
        ("y,n,a\nn,n,b\ny,y,a\n", None, 3),
        ("# made today\n1 2 a b\n3 4 a c\n", None, 2),
        ("p,q,r\nn,n,b\ny,y,a\n", ("p", "q", "r"), 2),
        ("x,y\n1,y\n2,n\n", ("x", "y"), 2),
        ("2019,2020,y\n7,3,0\n5,6,1\n", ("2019", "2020", "y"), 2),
        ("400.5,410,y\n" + "0.1,0.3,a\n0.2,0.1,b\n" * 3, ("400.5", "410", "y"), 6),
        ("0.1,0.2,0.3,0.4,c\n" + "0.1,0.3,0.2,0.5,a\n0.2,0.1,0.4,0.3,b\n" * 3, None, 7),
        ("0,1,2\n0.5,3,0\n5,6,1\n", ("0", "1", "2"), 2),
        ("0,1,y\n5,3,a\n5,6,b\n1,2,a\n1,2,b\n", ("0", "1", "y"), 4),
    ],
)
def test_a_header_is_told_from_data(read, content, header, rows):
    dataset, _ = read(content)
    assert (dataset.schema.header if dataset.schema.named else None) == header
    assert len(dataset.targets) == rows


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n \n", "is empty"),
        ("x,y\n", "no rows of data"),
        ("x\n1\n2\n", "no feature"),
        ("x,z,y\n1,2,a\n\n3,b\n4,5,a\n", "line 4: expected 3 cells .* found 2"),
        ("x,y\n1,a\n2,b\n3,b,9\n4,a\n", "line 4: expected 2 cells .* found 3"),
        (f"x,y\n1,{10**30}\n2\n3,4\n", "line 3: expected 2 cells"),
        ("x,y\n1,2,a\n2,3,b\n4,4,a\n", "line 1: expected 3 cells"),
        ('x,y\n1,a\n2,"b\n3,a\n', "line 3: a quotation mark"),
        ('x,y\n1,"a\nb"\n2,b\noops,b\n3,b\n', "line 5, column 'x': 'oops' is not a number"),
        ("oops,5,2,a\n1,2,3,b\n4,5,6,a\n7,8,9,b\n", "line 1, column 1: 'oops'"),
        ("x,y\n1,a\n-Inf,b\n", "line 3, column 'x': '-Inf' is infinite"),
        ("x,y\n1,a\n1e999,b\n", "'1e999' is infinite"),
        ("x,x,y\n1,2,a\n3,4,b\n", "columns 1 and 2 have the duplicate name 'x'"),
        ("x\ty\n1,234\ta\n2,500\tb\n", "decimal comma or a thousands separator"),
        ("x\tw\tz\ty\n0.5\t1,5\t1,234\ta\n0.5\t2,5\t7\tb\n", "decimal comma or a thousands separator"),
        ("x;z;y\n1,5;1.234;a\n2,5;2.500;b\n", "'1.234' has a point"),
        ('x,y\n"1,234.5",a\n"2.500,0",b\n', "not a plain number"),
        ("x,y\n" + "".join(f"{'$£'[i % 2]}{i}.50,{i % 2}\n" for i in range(12)), "not a plain number"),
        ("x,y\n" + "".join(f"{i} kg,{i % 2}\n" for i in range(12)), "not a plain number"),
        ("n,x,y\na,1,1.5\na,2,2.5\nTotal,3,4\n", "line 4, column 'n': 'Total' marks a row of totals"),
        ("n,x,y\na,1,1.5\na,2,2.5\nAverage,1.5,2\n", "line 4, column 'n': 'Average' marks a row"),
        (bytes(range(256)), "not plain text"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "damaged gzip"),
        (b"PK\x03\x04 cut short", "damaged zip or xlsx"),
        (lzma.compress(CLEAN.encode())[:-12], "damaged xz"),
        (zipped("a.csv", "b.csv"), "nor a zip archive of one file"),
        ("3\n2\n1 2\n3 4\n", "line 3: found 2 cells, but the file declares 3"),
        ("@relation r\n@attribute a real\n", "no @data"),
        ("@relation r\n@attribute a real\n@attribute b real\n@data\n{2 1}\n", "line 5: .2. is not an attr"),
        ("@relation r\n@attribute a real\n@attribute b {p,q}\n@data\n1,p\n2,r\n", "line 6.*does not fit"),
        ("@relation r\n@attribute a relational\n@data\n", "cannot read the attribute"),
        ("@relation r\n@attribute a real\n@attribute b real\n@data\n1,2,{0}\n", "line 5: the weight 0"),
        ("1 1:2\n2 1:x\n", "starts as a LIBSVM file"),
        (b"PAR1 cut short PAR1", "damaged or is not a Parquet"),
        ("@relation r\n@attribute a real\n@attribute b real\n@data\nx,1\ny,2\n", "line 5, column 'a'"),
    ],
)
@pytest.mark.usefixtures("any_blocks")
def test_a_faulty_file_is_refused_with_the_cause(read, content, message):
    with pytest.raises(InputError, match=rf"table\.csv.*{message}"):
        read(content)


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=8),
    st.sampled_from([(",", "."), (";", ","), ("\t", "."), (" ", ".")]),
    st.sampled_from(["{!r}", "{:.17e}", '" {!r} "']),
)
def test_numbers_keep_every_bit(tmp_path_factory, values, marks, style):
    separator, decimal = marks
    rows = [f"{style.format(x).replace('.', decimal)}{separator}{i % 2}" for i, x in enumerate(values)]
    path = tmp_path_factory.getbasetemp() / "numbers.csv"
    path.write_text("\n".join([f"x{separator}y", *rows]))
    assert load(source_for(str(path)), None)[0].features[:, 0].tolist() == values


@given(st.integers(0, len(CLEAN)), st.integers(0, 9), st.text(",;\t \n\r\"'?1.ex\0", max_size=5))
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, start, length, damage):
    path = tmp_path_factory.getbasetemp() / "damaged.csv"
    path.write_bytes((CLEAN[:start] + damage + CLEAN[start + length :]).encode())
    try:
        dataset, reading = load(source_for(str(path)), None)
    except InputError as error:
        assert "damaged" in str(error)
    else:
        assert dataset.features.shape == (reading.rows, reading.features)


def test_reading_a_file_does_not_import_the_slow_libraries(write):
    script = (
        "import sys; from parge.data.load import *; load(source_for(sys.argv[1]), 2);"
        "assert not {'sklearn', 'scipy', 'pooch', 'openpyxl', 'clevercsv', 'ftfy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, write(CLEAN)], check=True)


def listed(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def test_publishers_files(shared_data):
    for expected in listed(shared_data / "native" / "expected.csv"):
        target = "1" if expected["file"] == "hepatitis.data" else None
        dataset, reading = load(source_for(expected["file"], target, base=shared_data / "native"), None)
        for key in ("rows", "features", "task", "classes", "missing_cells", "rows_with_missing"):
            assert str(reading.summary()[key]) == (expected[key] or "0"), (expected["file"], key)
        assert dataset.schema.header.index(reading.target) + 1 == int(expected["target_column_1based"])
        assert len(reading.columns_left_out) == int(expected["id_columns"])


def test_the_papers_sets_as_plain_csv(shared_data):
    for expected in listed(shared_data / "index.csv"):
        _, reading = load(source_for(f"{expected['name']}.csv", base=shared_data / "clean"), None)
        for key in ("name", "rows", "features", "target", "task", "classes"):
            assert str(reading.summary()[key]) == (expected[key] or "0"), (expected["name"], key)

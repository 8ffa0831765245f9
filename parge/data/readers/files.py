"""Opens a data file and hands it to the reader of its format."""

import csv
from dataclasses import replace

from parge.data.readers.arff import is_arff, read_arff
from parge.data.readers.authors import read_authors
from parge.data.readers.content import content_of, text_in, unpacked_name
from parge.data.readers.delimited import read_delimited
from parge.data.readers.libsvm import is_libsvm, read_libsvm
from parge.data.readers.table import Hints, RawTable
from parge.data.readers.typed import read_parquet
from parge.data.readers.workbook import read_workbook
from parge.errors import InputError

_OTHER_FORMATS = {".xls", ".ods", ".json", ".jsonl", ".html", ".xml"}


def read_table(path: str, hints: Hints) -> RawTable:
    suffix = unpacked_name(path).suffix.lower()
    if suffix in _OTHER_FORMATS:
        raise InputError(f"{path}: parge does not read {suffix} files; save the table as CSV or xlsx")
    try:
        content = content_of(path)
        if not content:
            raise InputError(f"{path} is empty")
        if content[:4] == b"PK\x03\x04" or suffix == ".xlsx":
            return read_workbook(path, content[:], hints)
        if content[:4] == b"PAR1" == content[-4:] or suffix == ".parquet":
            return read_parquet(path, content[:])
        text, notes = text_in(path, content)
        del content
        if is_arff(text):
            table = read_arff(path, text)
        elif is_libsvm(text) and not hints.separator:
            table = read_libsvm(path, text, hints.expected)
        else:
            table = read_authors(path, text) or read_delimited(path, text, hints)
    except csv.Error as error:
        raise InputError(f"{path} is not a table, or has a quotation mark that is never closed") from error
    except MemoryError as error:
        raise InputError(f"reading {path} needs more memory than this process may use") from error
    return replace(table, notes=notes + table.notes)

"""data/*.h5: the study's data sets as they were read, so that the folder needs nothing else."""

import dataclasses
from pathlib import Path

import h5py

from parge.data.dataset import Column, Dataset, Schema
from parge.store.hdf5 import created, get_arrays, get_json, opened, put_arrays, put_json
from parge.study.study import StudyDataset

FOLDER = "data"


def _path(folder: Path, facts: StudyDataset) -> Path:
    return folder / FOLDER / f"{facts.digest[:16]}.h5"


def write_dataset(folder: Path, facts: StudyDataset, dataset: Dataset) -> None:
    with created(_path(folder, facts), "data") as file:
        put_schema(file, dataset.schema)
        put_arrays(
            file, "rows", {name: getattr(dataset, name) for name in ("features", "targets", "folds", "roles")}
        )


def read_dataset(folder: Path, facts: StudyDataset) -> Dataset:
    with opened(_path(folder, facts), "data") as file:
        return Dataset(facts.name, get_schema(file), **get_arrays(file["rows"]))


def put_schema(file: h5py.File, schema: Schema) -> None:
    put_json(file, "schema", dataclasses.asdict(schema))


def get_schema(file: h5py.File) -> Schema:
    saved = get_json(file, "schema")
    columns = tuple(
        Column(column["name"], None if column["categories"] is None else tuple(column["categories"]))
        for column in saved["columns"]
    )
    return Schema(
        **saved | {"columns": columns, "classes": tuple(saved["classes"]), "header": tuple(saved["header"])}
    )

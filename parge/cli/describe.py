"""What `parge inspect` says of a model."""

from pathlib import Path
from typing import Any

from parge.network.design import Design
from parge.network.models import EnsembleModel, GraphModel, LayeredModel, Model
from parge.store.models import read_model, read_origin
from parge.text import counted


def facts_of(path: Path) -> dict[str, Any]:
    model = read_model(path)
    schema = model.schema
    facts = {
        "kind": model.kind,
        "task": schema.task,
        "target": schema.target,
        "classes": list(schema.classes),
        "columns": [{"name": column.name, "categories": column.categories} for column in schema.columns],
        "inputs": len(model.preparation.column),
        "outputs": model.output_head.outputs,
        "hidden_units": model.units,
    }
    return facts | _structure(model) | {"origin": read_origin(path)}


def _structure(model: Model) -> dict[str, Any]:
    if isinstance(model, GraphModel):
        return {"weights": len(model.weights) // 3}
    if isinstance(model, LayeredModel):
        layers = {"hidden": model.network.widths, "activation": model.activation}
        return {"weights": len(model.weights), **layers, "head": model.output_head.name}
    assert isinstance(model, EnsembleModel)
    shares: dict[Design, list[float]] = {}
    for member in model.members:
        shares.setdefault(member.design, []).append(member.share)
    designs = [
        {"share": sum(own), "networks": len(own), **design._asdict(), "coding": design.coding_name}
        for design, own in shares.items()
    ]
    return {"weights": len(model.weights), "networks": len(model.members), "designs": designs}


def lines_of(facts: dict[str, Any]) -> list[str]:
    origin, classes = facts["origin"], facts["classes"]
    rows = f"fold {origin['fold']}" if origin["fold"] else "all rows"
    said = f"one of {', '.join(classes)}" if classes else counted(facts["outputs"], "number")
    lines = [
        f"Model: {_shape(facts)}, with {counted(facts['hidden_units'], 'hidden unit')} and "
        f"{counted(facts['weights'], 'weight')}",
        f"Predicts: {facts['target']}, {said}",
        f"From: {', '.join(map(_column, facts['columns']))}",
        f"Trained by: {origin['label']} on {rows} of {origin['dataset']}, with seed {origin['seed']}",
    ]
    return lines + (["", *_table(facts["designs"])] if "designs" in facts else [])


def _column(column: dict[str, Any]) -> str:
    name, categories = column["name"], column["categories"]
    return name if categories is None else f"{name} ({len(categories):,} categories)"


def _shape(facts: dict[str, Any]) -> str:
    if "designs" in facts:
        networks, designs = counted(facts["networks"], "network"), counted(len(facts["designs"]), "design")
        return f"an ensemble of {networks} of {designs}"
    if "hidden" in facts:
        return f"a layered network ({_layers(facts)}, {facts['head']} head)"
    return "a graph of logistic units"


def _layers(facts: dict[str, Any]) -> str:
    return f"{'-'.join(map(str, facts['hidden']))} {facts['activation']}"


def _table(designs: list[dict[str, Any]]) -> list[str]:
    rows = [["Share", "Networks", "Layers", "Inputs", "Decay", "Relevance", "Dropout", "Length"]] + [
        [
            *(f"{design['share']:.0%}", str(design["networks"]), _layers(design), design["coding"]),
            f"{design['decay']:g}{' x loss' if design['tempered'] else ''}",
            *(str(design["relevance"]), f"{design['dropout']:g}", f"{design['length']:.2g}"),
        ]
        for design in designs
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]

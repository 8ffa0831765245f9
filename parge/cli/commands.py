"""The commands and their options. A handler is named as module:function, and imported when it is called."""

import argparse
import math
from pathlib import Path
from typing import Any

from parge.cli import reading_options

_DATA = "a file, a built-in set (iris, wine, wdbc, xor4) or paper/NAME"
_METHODS = (
    "auto (default for tables), cma-es (default for objectives), ge-plus, ge-bounds, ga, gra, pso, de, "
    "snes, l-shade, adam, rprop, lbfgs, neat, or module:name"
)


def add_commands(commands: Any) -> None:
    def command(name: str, handler: str, purpose: str, parallel: bool = False) -> argparse.ArgumentParser:
        parser = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        parser.set_defaults(handler=handler, parallel=parallel)
        return parser

    parser = command("run", "studies:run", "run a study; the same command again resumes or extends it", True)
    _study_options(parser)
    _revision_options(parser)
    _out_option(parser)
    _limit_options(parser)

    parser = command("demo", "studies:demo", "run the built-in demo study", True)
    _revision_options(parser)
    _out_option(parser)
    _limit_options(parser)

    parser = command("resume", "studies:resume", "go on with a study, on any number of ranks", True)
    _folder_argument(parser)
    _revision_options(parser)
    _limit_options(parser)

    parser = command(
        "remove", "editing:remove", "take methods or data sets out of a study, keeping their runs aside"
    )
    _folder_argument(parser)
    _choice_options(parser)

    parser = command("merge", "editing:merge", "join studies into one")
    parser.add_argument(
        "folders", nargs="+", type=Path, metavar="DIR", help="study folders, which are only read"
    )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="a new folder, or a study to add to"
    )

    _folder_argument(
        command("status", "status:status", "show a study's progress and failures, even while it runs")
    )
    parser = command("report", "report:report", "write DIR/report/index.html and print the tables")
    _folder_argument(parser)
    _choice_options(parser)
    parser.add_argument(
        "--metric", metavar="NAME", help="a score to compare by, such as f1 or r2 (default: the error)"
    )
    parser.add_argument("--control", metavar="LABEL", help="test every other method against this one")
    parser.add_argument("--importance", action="store_true", help="add each input's permutation importance")

    parser = command("fit", "fit:fit", "train one model on all rows", True)
    parser.add_argument("data", metavar="DATA", help=_DATA)
    _model_option(parser)
    parser.add_argument("--method", action="append", default=[], dest="methods", metavar="M", help=_METHODS)
    parser.add_argument("--seed", type=int, default=1, metavar="N", help="default: 1")
    _setting_options(parser)
    reading_options.add_to(parser)
    parser.add_argument("--out", type=Path, metavar="DIR", help="save progress here, so that it can resume")
    _revision_options(parser)
    _limit_options(parser)

    parser = command("predict", "predict:predict", "write a model's predictions as CSV to standard output")
    parser.add_argument("model", type=Path, metavar="FILE", help="a model from `fit` or `export`")
    parser.add_argument("data", metavar="DATA", help=_DATA)
    reading_options.add_for_prediction(parser)

    parser = command(
        "export", "export:export", "save a study's run as a model or a point, or a model as ONNX"
    )
    parser.add_argument("folder", type=Path, metavar="DIR|MODEL", help="a study's folder, or a model file")
    _model_option(parser)
    parser.add_argument("--dataset", metavar="NAME", help="needed if the study has several")
    parser.add_argument("--method", metavar="LABEL", help="needed if the study has several")
    parser.add_argument("--fold", type=int, metavar="K", help="default: 1")
    parser.add_argument("--seed", type=int, metavar="N", help="default: the study's first")

    parser = command("inspect", "data:inspect", "say how a data set is read, or describe a model")
    parser.add_argument("data", metavar="DATA|MODEL", help=f"{_DATA}; or a model file")
    parser.add_argument("--json", action="store_true", help="print a JSON object")
    reading_options.add_to(parser)

    parser = command("plan", "plan:plan", "estimate a study's core-hours and wall time")
    _study_options(parser)
    parser.add_argument("--ranks", type=int, required=True, metavar="N", help="with a core each")

    parser = command("submit", "submit:submit", "queue a study under Slurm; words after -- go to sbatch")
    _study_options(parser)
    _revision_options(parser)
    _out_option(parser)
    _batch_options(parser)
    _launcher_options(parser)
    _checkpoint_option(parser)

    _launcher_options(
        command("launcher", "launcher:launcher", "print the launcher that suits the MPI library")
    )

    parser = command("fetch", "data:fetch", "download the paper's data sets into the local cache")
    parser.add_argument("--from", dest="origin", metavar="URL|DIR", help="a mirror, or a folder of the files")


def _folder_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a study folder")


def _out_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, metavar="DIR", help="the study folder (default: parge-out/NAME)")


def _model_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", type=Path, required=True, metavar="FILE", help="where to save the model")


def _study_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="+",
        metavar="JOB.toml|DATA",
        help=f"a job file, gym/ or bbob/ objectives, or data sets: each {_DATA}",
    )
    methods = f"{_METHODS}; or the references linear, forest and boosting; may be repeated"
    parser.add_argument("--method", action="append", dest="methods", metavar="M", help=methods)
    parser.add_argument("--folds", type=int, metavar="K", help="default: 10")
    parser.add_argument("--seeds", type=int, metavar="N", help="how many (default: 1)")
    parser.add_argument("--first-seed", type=int, metavar="K", help="use seeds K to K+N-1 (default: 1)")
    _setting_options(parser)
    reading_options.add_to(parser)


def _revision_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--redo", action="append", default=[], metavar="LABEL", help="set its runs aside and run it again")
    add("--accept-changed-code", action="store_true", help="go on after an edit that cannot affect results")


def _choice_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--method", action="append", default=[], dest="methods", metavar="LABEL", help="may be repeated")
    add("--dataset", action="append", default=[], dest="datasets", metavar="NAME", help="may be repeated")


def _setting_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--islands", type=int, metavar="I", help="islands of each population stage")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        dest="settings",
        metavar="KEY=VALUE",
        help="a setting for every method that has it, such as hidden=20; may be repeated",
    )


def _limit_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--threads", type=int, metavar="N", help="for each rank (default: its share of the cores)"
    )
    parser.add_argument(
        "--max-time", type=float, default=math.inf, metavar="SECONDS", help="then save and exit 75"
    )
    _checkpoint_option(parser)


def _checkpoint_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--checkpoint-every", type=float, default=30.0, metavar="SECONDS", help="default: 30")


def _batch_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--ranks", type=int, required=True, metavar="N", help="Slurm tasks")
    add("--time", required=True, metavar="H:MM:SS", help="the time limit of each Slurm job")
    add("--dry-run", action="store_true", help="print the script and write nothing")
    add("--threads", type=int, metavar="N", help="cores for each rank (default: 1)")
    add("--requeues", type=int, default=10, metavar="N", help="at most, after time limits (default: 10)")
    add("--warning", type=int, metavar="SECONDS", help="stop this long before the limit (default: up to 180)")
    add("--module", action="append", default=[], dest="modules", metavar="NAME", help="may be repeated")
    add("--setup", action="append", default=[], metavar="LINE", help="a shell command; may be repeated")


def _launcher_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--launcher",
        choices=("auto", "mpirun", "srun"),
        default="auto",
        help="default: the MPI library's own mpirun, or else srun",
    )
    parser.add_argument("--mpi", dest="plugin", metavar="PLUGIN", help="launch with srun --mpi=PLUGIN")

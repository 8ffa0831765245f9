"""Parsing the command line. It imports nothing heavy, so that `--help` answers at once."""

import argparse
from collections.abc import Sequence
from typing import Any

import parge
from parge.cli.commands import add_commands


class _Once(argparse.Action):
    """Stores a value. A second, different one is refused, since either may have been meant."""

    def __call__(
        self, parser: argparse.ArgumentParser, namespace: Any, value: Any, option: Any = None
    ) -> None:
        first = vars(namespace).setdefault("given_once", {}).setdefault(self.dest, value)
        if first is not value and first != value:
            parser.error(f"{option} takes one value, but was given both {first} and {value}")
        setattr(namespace, self.dest, value)


def parse(argv: Sequence[str], quiet: bool = False) -> argparse.Namespace:
    """With `quiet`, help and mistakes print nothing and exit 0: rank 0 speaks for all."""

    class Parser(argparse.ArgumentParser):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options)
            self.register("action", None, _Once)

        def _print_message(self, message: str, file: Any = None) -> None:
            if not quiet:
                super()._print_message(message, file)

        def error(self, message: str) -> Any:
            self.exit(0 if quiet else 2, f"parge: error: {message}; see `{self.prog} --help`\n")

    parser = Parser(
        prog="parge",
        description="Compare trainers, fit a model to a table, or minimise a slow function. "
        "With no command, run the demo study.",
        epilog="Exit status: 0 finished; 1 some runs failed; 2 bad input; 75 stopped with work left.",
    )
    parser.add_argument("--version", action="version", version=f"parge {parge.__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    add_commands(commands)
    words, passed_on = list(argv), []
    if not words or (words[0].startswith("--") and words[0] not in ("--help", "--version")):
        words.insert(0, "demo")
    if words[0] == "submit" and "--" in words:
        words, passed_on = words[: words.index("--")], words[words.index("--") + 1 :]
    arguments, extra = parser.parse_known_args(words)
    if hasattr(arguments, "inputs") and not any(word.startswith("-") for word in extra):
        arguments.inputs += extra  # data sets named after an option
    elif extra and extra[0] in commands.choices:
        parser.error(f"the command {extra[0]!r} must come before its options")
    elif extra:
        parser.error(f"unrecognized arguments: {' '.join(extra)}")
    arguments.sbatch_options = passed_on
    return arguments

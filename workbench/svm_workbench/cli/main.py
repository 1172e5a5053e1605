"""Argument parser and subcommand dispatch of `svm-workbench`.

Slow imports are deferred to the subcommand that needs them.
"""

import argparse
import io
import json
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from svm_engine.config.file_options import FileOptions
from svm_engine.core.errors import OUT_OF_MEMORY_MESSAGE, InputError
from svm_workbench.cli.file_options import add_file_options, build_file_options
from svm_workbench.cli.signals_command import add_signal_options, run_signals_command
from svm_workbench.cli.train_options import (
    add_training_options,
    build_config_from_args,
    join_option_values,
)

if TYPE_CHECKING:
    from svm_engine.data.table import Table

_USAGE = """svm-workbench [FILE]
       svm-workbench describe DATA [--target COL] [--json]
       svm-workbench train DATA [options] [--save PROJECT.svmproj] [--json]
       svm-workbench predict PROJECT DATA [--out FILE]
       svm-workbench export PROJECT OUT
       svm-workbench signals RECORDINGS... [options] --out TABLE.csv
       svm-workbench --self-test"""
_SUBCOMMANDS = ("describe", "train", "predict", "export", "signals")
_EXIT_INPUT_ERROR = 2
_EXIT_INTERRUPTED = 130  # 128 + SIGINT


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a subcommand, or open the main window if `arguments` name none.

    Parameters
    ----------
    arguments : sequence of str, optional
        The command-line arguments without the program name. Defaults to `sys.argv[1:]`.

    Returns
    -------
    int
        The exit code: 0 on success, 2 for invalid input or insufficient memory, 130 if interrupted.
    """
    argv = list(sys.argv[1:] if arguments is None else arguments)
    if not argv or not (argv[0] in _SUBCOMMANDS or argv[0].startswith("-")):
        return _open_window(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # The console's encoding may lack γ, or characters in the user's data.
        sys.stdout.reconfigure(errors="backslashreplace")
    args = _build_parser().parse_args(join_option_values(argv))
    try:
        if output := args.handler(args):
            print(output)
        sys.stdout.flush()
    except InputError as error:
        print(error, file=sys.stderr)
        return _EXIT_INPUT_ERROR
    except MemoryError:
        print(OUT_OF_MEMORY_MESSAGE, file=sys.stderr)
        return _EXIT_INPUT_ERROR
    except KeyboardInterrupt:
        return _EXIT_INTERRUPTED
    except BrokenPipeError:  # The reader, such as `head`, closed the pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


def _open_window(argv: list[str]) -> int:
    if len(argv) > 1:
        _build_parser().error(
            f"'{argv[0]}' is not a command, and the window opens one file at a time"
        )
    from svm_workbench.gui.app.application import run_application

    return run_application(Path(argv[0]) if argv else None)


class _SelfTestAction(argparse.Action):
    """Run the self-test and exit. Like `--version`, it needs no subcommand."""

    def __call__(self, parser: argparse.ArgumentParser, *_args: object, **_kwargs: object) -> None:
        from svm_workbench.gui.app.self_test import run_self_test

        parser.exit(run_self_test())


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="svm-workbench",
        usage=_USAGE,
        description="Without a command, opens the window, on FILE if one is given.",
    )
    parser.add_argument("--version", action="version", version=version("svm-workbench"))
    parser.add_argument(
        "--self-test",
        action=_SelfTestAction,
        nargs=0,
        help="check this copy, by working its window",
    )
    subparsers = parser.add_subparsers(required=True, prog="svm-workbench", metavar="COMMAND")
    _add_data_commands(subparsers.add_parser)
    _add_project_commands(subparsers.add_parser)
    signals_parser = subparsers.add_parser(
        "signals", help="turn recordings into a table of band powers"
    )
    signals_parser.set_defaults(handler=run_signals_command)
    add_signal_options(signals_parser)
    return parser


def _add_data_commands(add_parser: Callable[..., argparse.ArgumentParser]) -> None:
    describe_parser = add_parser("describe", help="show how a data file is understood")
    train_parser = add_parser("train", help="tune, fit and validate a model, as the button does")
    for parser, handler in ((describe_parser, _run_describe), (train_parser, _run_train)):
        parser.set_defaults(handler=handler)
        parser.add_argument("data", type=Path, metavar="DATA", help="a data file")
        parser.add_argument("--target", metavar="COL", help="the target: the column to predict")
        parser.add_argument("--json", action="store_true", help="print JSON")
        add_file_options(parser)
    add_training_options(train_parser)


def _add_project_commands(add_parser: Callable[..., argparse.ArgumentParser]) -> None:
    predict_parser = add_parser("predict", help="predict new rows with a saved project's model")
    export_parser = add_parser(
        "export", help="write a project's report, LIBSVM model or Python script"
    )
    for parser, handler in ((predict_parser, _run_predict), (export_parser, _run_export)):
        parser.set_defaults(handler=handler)
        parser.add_argument("project", type=Path, metavar="PROJECT", help="a .svmproj file")
    predict_parser.add_argument("data", type=Path, metavar="DATA", help="the new rows")
    predict_parser.add_argument(
        "--out", type=Path, metavar="FILE", help=".csv or .xlsx; default: stdout"
    )
    add_file_options(predict_parser)
    export_parser.add_argument(
        "out", type=Path, metavar="OUT", help="ending in .html, .pdf, .py or .model"
    )


def _run_predict(args: argparse.Namespace) -> str:
    from svm_workbench.cli.project_commands import run_predict_command

    run_predict_command(args, build_file_options(args))
    return ""


def _run_export(args: argparse.Namespace) -> str:
    from svm_workbench.cli.project_commands import run_export_command

    return run_export_command(args)


def _run_describe(args: argparse.Namespace) -> str:
    from svm_engine.io.loading import read_table
    from svm_engine.reporting.table_description import describe_table, format_table_description

    table = read_table(args.data, build_file_options(args))
    description = describe_table(table, args.target)
    return json.dumps(description, indent=2) if args.json else format_table_description(description)


def _run_train(args: argparse.Namespace) -> str:
    from svm_engine.data.role_inference import apply_default_roles, suggest_target
    from svm_engine.data.table import DataSplits
    from svm_engine.io.loading import read_table

    table = read_table(args.data, build_file_options(args))
    target = args.target or table.target
    config = build_config_from_args(args, target)
    is_novelty = config.roles.task == "novelty"  # The only task that needs no target.
    if is_novelty and target and table.get_column(target) in map(table.get_column, args.ignore):
        config = build_config_from_args(args, None)
    if target is None and not is_novelty:
        raise InputError(f"Name the target column, such as --target '{suggest_target(table)}'.")
    config = replace(config, roles=apply_default_roles(table, config.roles))
    tables = DataSplits(
        training=table,
        validation=_read_optional_table(args.validation, args.validation_sheet, table),
        test=_read_optional_table(args.test, args.test_sheet, table),
    )

    from svm_workbench.cli.train_command import run_train_command

    return run_train_command(tables, config, args)


def _read_optional_table(
    path: Path | None, sheet: str | None, training_table: Table
) -> Table | None:
    from svm_engine.io.loading import read_table

    if path is None:
        return None
    return read_table(path, FileOptions(sheet=sheet), reference_table=training_table)

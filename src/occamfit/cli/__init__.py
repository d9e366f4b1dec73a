"""The command line. Each command is a module with a `run` function, imported only when it runs."""

import os
import sys
from importlib import import_module
from typing import Annotated, NoReturn

import typer

from occamfit import __version__
from occamfit.tables.text import printable

COMMANDS = {
    "demo": "Fit, certify and recheck a tree on a breast-cancer table.",
    "inspect": "Show how a table is read, and anything suspicious in it.",
    "fit": "Learn a small model from a table and bound its true error.",
    "predict": "Apply a model to a table.",
    "verify": "Recheck every statement in a model file or an audit against its table.",
    "certify": "Certify a model that you wrote or edited, or any model on fresh rows.",
    "audit": "Certify any model from its predictions: overall, by group, and over time.",
    "export": "Write a model as text, SQL, Python, a checker, a figure or a report.",
    "plan": "Find how many rows a study needs.",
    "bound": "Work out a bound from learning theory, or the rows that it needs.",
    "shatter": "Check whether a hypothesis class shatters your points.",
    "figure": "Draw a figure from learning theory.",
}
# The last two are what a shell reports for SIGINT and SIGPIPE.
BAD_INPUT, INTERRUPTED, CLOSED_PIPE = 2, 130, 141


def main(arguments: list[str] | None = None) -> NoReturn:
    arguments = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8")
    command = typer.main.get_command(_app(arguments[0]))
    # Typer's own loop answers a closed pipe with 1, which here means "does not hold".
    try:
        try:
            with command.make_context("occamfit", list(arguments)) as context:
                command.invoke(context)
        finally:
            _flush()
    except typer.Exit as stop:
        sys.exit(stop.exit_code)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except BrokenPipeError:
        sys.exit(CLOSED_PIPE)
    except typer.TyperException as error:
        _refuse(f"{error.format_message()} See --help.")
    except OSError as error:
        _refuse(f"{error.filename or 'Cannot write the output'}: {error.strerror or error}.")
    except MemoryError:
        _refuse("Out of memory. Use fewer rows or columns, or Parquet, which is read in parts.")
    except ValueError as error:
        _refuse(str(error))
    sys.exit(0)


def _app(chosen: str) -> typer.Typer:
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    app.callback(invoke_without_command=True)(_root)
    for name, summary in COMMANDS.items():
        module = vars(import_module(f"occamfit.cli.{name}")) if name == chosen else {}
        run, layout = module.get("run", lambda: None), module.get("Help")
        app.command(name, cls=layout, short_help=summary, help=run.__doc__ or summary)(run)
    return app


def _root(
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Learn a small classifier that a person can read, and prove how wrong it can be."""
    if version:
        print(f"occamfit {__version__}")


def _flush() -> None:
    try:
        sys.stdout.flush()
    except OSError:
        # Python flushes standard output again as it exits, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


def _refuse(message: str) -> NoReturn:
    print(f"occamfit: {printable(message)}", file=sys.stderr)
    sys.exit(BAD_INPUT)

"""Help that groups a command's flags by purpose."""

from collections.abc import Mapping
from typing import Any

from typer.core import TyperCommand


def grouped(sections: Mapping[str, str]) -> type[TyperCommand]:
    """`sections` has, under each heading, the names of its parameters. The rest come first.

    Typer's own panels need its boxed layout, which takes twice the lines.
    """
    heading_of = {name: heading for heading, names in sections.items() for name in names.split()}

    class Grouped(TyperCommand):
        def format_options(self, ctx: Any, formatter: Any) -> None:
            entries: dict[str, list[Any]] = {it: [] for it in ("Arguments and output", *sections)}
            for parameter in self.get_params(ctx):
                heading = heading_of.get(parameter.name or "", "Arguments and output")
                entries[heading].append(parameter.get_help_record(ctx))
            for heading, records in entries.items():
                with formatter.section(heading):
                    formatter.write_dl(records)

    return Grouped

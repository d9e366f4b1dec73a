"""Loading rows into a database, and running exports on them."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

from occamfit.export.formats import render

SQL_TYPES = {"number": "DOUBLE PRECISION", "date": "TIMESTAMP", "text": "TEXT"}


@dataclass
class Database:
    dialect: str
    connection: Any

    def load(self, columns, types, table="data"):
        """Cells by column name. A column `id` numbers the rows."""
        listed = ", ".join(f"{_quoted(name)} {types[name]}" for name in columns)
        self.connection.execute(f"DROP TABLE IF EXISTS {_quoted(table)}")
        self.connection.execute(f"CREATE TABLE {_quoted(table)} (id INTEGER, {listed})")
        rows = [(at, *row) for at, row in enumerate(zip(*columns.values(), strict=True))]
        marks = ", ".join(["%s" if self.dialect == "postgresql" else "?"] * len(rows[0]))
        values = ", ".join([f"({marks})"] * len(rows))
        cells = [self._stored(cell) for row in rows for cell in row]
        self.connection.execute(f"INSERT INTO {_quoted(table)} VALUES {values}", cells)

    def run(self, record, **options):
        """The result's columns by name."""
        query = render(record, "sql", dialect=self.dialect, **options).decode()
        cursor = self.connection.execute(query)
        names = [column[0] for column in cursor.description]
        assert len(set(names)) == len(names)
        return dict(zip(names, map(list, zip(*cursor.fetchall(), strict=True)), strict=True))

    def predict(self, record, **options):
        result = self.run(record, **options)
        assert result["id"] == sorted(result["id"])
        return result["prediction"]

    def _stored(self, cell):
        if self.dialect == "sqlite":
            return str(cell) if isinstance(cell, date | Decimal) else cell
        # As text, so that a driver neither turns NaN into NULL nor seeks one type for a column.
        return None if cell is None else str(cell)


def _quoted(name):
    return '"' + name.replace('"', '""') + '"'

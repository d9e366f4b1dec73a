"""The largest tables that are read. Past a limit the refusal is quick and names it."""

from occamfit.tables.table import InputError

COLUMNS = 100_000
CLASSES = 1_000
CELL_CHARACTERS = 131_072  # The csv module's own
LINE_CHARACTERS = 20_000_000
UNPACKED_BYTES = 1_000_000_000
ARCHIVE_LAYERS = 3
WORKBOOK_BYTES = 250_000_000
SHEET_CELLS = 10_000_000
STATISTICAL_CELLS = 20_000_000
ARFF_CELLS = 3_000_000


def check(amount: int, limit: int, subject: str, unit: str, advice: str = "") -> None:
    if amount > limit:
        raise InputError(f"{subject} is over the limit of {limit:,} {unit}. {advice}".strip())

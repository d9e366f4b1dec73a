"""Corrections to how files are read. A model of version 1 goes without, so that it verifies."""

from dataclasses import dataclass, field

from occamfit.tables.table import InputError, Reading


@dataclass
class Corrections:
    """Decides them for one file, and collects what the user should be told."""

    reading: Reading
    notices: list[str] = field(default_factory=list)

    @property
    def apply(self) -> bool:
        return self.reading.version > 1

    def allow(self, fault: str) -> bool:
        """Whether to correct this fault. If not, a notice says that it stands."""
        if not self.apply:
            self.notices.append(
                f"{fault} The model is of format version 1, so the table is read as it was then."
            )
        return self.apply

    def refuse(self, fault: str, advice: str) -> None:
        if self.allow(fault):
            raise InputError(f"{fault} {advice}")

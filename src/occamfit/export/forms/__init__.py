"""How each form is exported. A form registers by subclassing `FormExport`, in a module here."""

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Generic, TypeVar

from occamfit.core.certificate import Certificate
from occamfit.core.forms import load_forms
from occamfit.core.forms.model import Model
from occamfit.core.record import Record
from occamfit.export.code.python import PythonWriter
from occamfit.export.code.sql_writer import SqlWriter
from occamfit.export.code.writer import OutcomeCode
from occamfit.export.drawing.canvas import Canvas
from occamfit.export.statements import families, tabulated
from occamfit.tables.table import InputError

AnyModel = TypeVar("AnyModel", bound=Model)
_EXPORTS: dict[str, type["FormExport[Any]"]] = {}


class FormExport(Generic[AnyModel]):
    """Override what the form can do. As it stands, this gives text and a report."""

    form: ClassVar[str]
    shows: ClassVar[tuple[str, ...]] = ()
    """The families of statements that its text and picture include. Others are printed below."""
    outcome_name: ClassVar[str] = "outcome"
    """What code calls the number that a row's risk and referral depend on."""

    def __init_subclass__(cls) -> None:
        _EXPORTS[cls.form] = cls

    def __init__(self, model: AnyModel, certificate: Certificate | None) -> None:
        self.model, self.certificate = model, certificate
        self.families = families(certificate)
        self.other_families = {
            name: family
            for name, family in self.families.items()
            if name not in self.shows and tabulated(name, family[0].certificate)
        }
        self.has_figure = type(self).picture is not FormExport.picture
        self.has_code = type(self).sql is not FormExport.sql

    @property
    def plain_form(self) -> str | None:
        """For the lone checker: the verifier's class that reads this form row by row."""
        return None

    def text(self) -> list[str]:
        """Lines that are safe to print in a terminal."""
        return str(self.model).splitlines()

    def sql(self, sql: SqlWriter) -> list[str]:
        """The lines of an expression whose value is a row's class."""
        raise self._refusal("SQL")

    def python(self, python: PythonWriter) -> list[str]:
        """The lines of statements that return a row's class."""
        raise self._refusal("Python export")

    def outcome_code(self, code: Any) -> list[str]:
        """Like `sql` or `python`, whose writer it takes, but for that number."""
        raise self._refusal("code for its risks or referral")

    def outcome_values(self) -> Mapping[Any, int]:
        """The greatest value that it has in each of the model's outcomes, with that outcome."""
        raise self._refusal("code for its risks or referral")

    def outcome(self) -> OutcomeCode | None:
        ranking, referred = self.model.ranking, self.model.referred
        if not self.has_code or (ranking is None and referred is None):
            return None
        values = self.outcome_values()

        def by_value(entries: Any) -> dict[float, Any]:
            return {value: entries[at] for value, at in values.items()} if entries else {}

        labels = [self.model.header.classes[answer] for answer in self.model.outcome_classes()]
        further = ranking and ranking.risks.tolist(), referred is not None and referred.tolist()
        return OutcomeCode(self.outcome_name, self.outcome_code, *map(by_value, (labels, *further)))

    def picture(self) -> Canvas:
        raise self._refusal("figure")

    def key(self) -> Iterable[str]:
        """Sentences on how to read the picture."""
        return ()

    def _refusal(self, what: str) -> InputError:
        return InputError(
            f"A {self.model.noun} has no {what}. It can be exported as text, or as an html report."
        )


def export_of(record: Record) -> FormExport[Any]:
    load_forms(__name__)
    return _EXPORTS.get(record.model.form, FormExport)(record.model, record.certificate)

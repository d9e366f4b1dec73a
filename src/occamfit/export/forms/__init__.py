"""How each form is exported. A form registers by subclassing `FormExport`, in a module here."""

from collections.abc import Iterable
from typing import Any, ClassVar, Generic, TypeVar

from occamfit.core.certificate import Certificate
from occamfit.core.forms import load_forms
from occamfit.core.forms.model import Model
from occamfit.core.record import Record
from occamfit.export.code.python import PythonWriter
from occamfit.export.code.sql_writer import SqlWriter
from occamfit.export.code.writer import CodeWriter, RiskCode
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
    """For a model of risks: what code calls the whole number that a row's risk depends on."""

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

    def outcome_code(self, code: CodeWriter) -> list[str]:
        """For a model of risks: like `sql` or `python`, but for that number."""
        raise self._refusal("code for its risks")

    def outcome_values(self) -> dict[int, int]:
        """Each value that it can have, with the model's outcome that it stands for."""
        raise self._refusal("code for its risks")

    def risk_code(self) -> RiskCode | None:
        if (ranking := self.model.ranking) is None:
            return None
        values, answers = self.outcome_values().items(), self.model.outcome_classes()
        risks = {value: float(ranking.risks[outcome]) for value, outcome in values}
        labels = {value: self.model.header.classes[answers[outcome]] for value, outcome in values}
        return RiskCode(self.outcome_name, self.outcome_code, risks, labels)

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

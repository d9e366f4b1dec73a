"""What the verifier needs from a form. Each module here is imported, and registers its own."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from decimal import Decimal
from importlib import import_module
from pkgutil import iter_modules
from typing import ClassVar

from occamfit.arrays import Floats, Indices
from occamfit.tables.source import quoted
from occamfit.tables.table import Table
from occamfit.verifier.code import Code, Term
from occamfit.verifier.document import Json, Metadata, nonsense

FORMS: dict[str, type["Form"]] = {}


class Form(ABC):
    """A model sends each row to an outcome, such as a leaf or a prototype, which has a class."""

    name: ClassVar[str]
    """The value of "form" in a file. A subclass that sets it is registered."""
    prior: ClassVar[float] = 0.0
    """The weight of choosing this form. With none it has no code, and cannot claim all rows."""
    answers: Sequence[int]
    """The class that each outcome predicts."""
    rule_ids: Sequence[int] = ()
    """If the outcomes are rules with bounds of their own, the id of each."""
    leaf_counts: Sequence[list[int] | None] = ()
    """If the rules state their fitting rows by class, what each states."""
    bands: Sequence[slice] = ()
    """If the model ranks rows, the outcomes in each band. It then has the next two as well."""
    scores: Sequence[int]
    """The score of each outcome."""
    positive: int
    """The class of the cases."""
    referred: Sequence[bool] | None = None
    """If the model may refer, whether it refers each outcome."""

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            if cls.name in FORMS:
                raise ValueError(f'There is already a form "{cls.name}".')
            left = 1 - sum(form.prior for form in FORMS.values())
            if not 0 <= cls.prior <= left:
                fault = f"is not from 0 to {left}, so the priors would not sum to at most 1"
                raise ValueError(f'The prior of "{cls.name}" {fault}.')
            FORMS[cls.name] = cls

    @abstractmethod
    def __init__(self, model: Json, metadata: Metadata) -> None: ...

    @abstractmethod
    def outcomes(self, table: Table) -> Indices: ...

    def risks(self) -> Sequence[float] | None:
        """If the model estimates the risk of its positive class, that of each outcome."""
        return None

    def derived(self, table: Table) -> Iterable[Floats]:
        """Columns of the form's own making, which `code.rows_with` knows by their positions."""
        return []

    def encode(self, code: Code) -> list[Term]:
        """A term for every choice, after that of the form.

        It first runs with no rows, to show which it will ask about, so those may not vary.
        """
        raise NotImplementedError(f'The form "{self.name}" has a prior, so it needs a code.')

    def rule_prices(self, code: Code) -> Iterable[tuple[Decimal, int]]:
        """The weight and the number of pointers of each rule, on all rows."""
        raise NotImplementedError(f'The form "{self.name}" has a prior, so its rules need a code.')

    def band_prices(self, code: Code) -> Iterable[tuple[Decimal, int]]:
        """The same for each band, with the positive class."""
        raise NotImplementedError(f'The form "{self.name}" has a prior, so its bands need a code.')

    def order_terms(self, code: Code) -> list[Term]:
        """The terms, from the form's on, that name the order of rows and the positive class."""
        raise NotImplementedError(f'The form "{self.name}" has a prior, so its AUC needs a code.')

    def referral_weight(self) -> Decimal:
        """The weight of which outcomes are referred, given the rest of the model."""
        raise NotImplementedError(f'The form "{self.name}" has a prior, so referral needs a code.')


def read_form(model: Json, metadata: Metadata) -> Form:
    if model["form"] not in FORMS:
        raise nonsense(f"the form {quoted(model['form'])} is none of {', '.join(sorted(FORMS))}")
    return FORMS[model["form"]](model, metadata)


for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")

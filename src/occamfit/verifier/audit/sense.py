"""How an audit that cannot be read is refused."""

from collections.abc import Iterator
from contextlib import contextmanager

from occamfit.tables.source import quoted
from occamfit.tables.table import InputError


def senseless(fault: str) -> InputError:
    return InputError(f"The audit makes no sense: {fault}.")


@contextmanager
def well_formed() -> Iterator[None]:
    """Which keys an audit needs depends on its other keys, in more ways than a schema says."""
    try:
        yield
    except InputError:
        raise
    except KeyError as error:
        raise senseless(f"it lacks {quoted(error.args[0])}") from error
    except (ArithmeticError, AttributeError, IndexError, TypeError, ValueError) as error:
        raise senseless("a value is of the wrong type or out of range") from error

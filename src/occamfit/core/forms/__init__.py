"""Forms: models as plain data. They know how to predict and what they cost, not how to learn.

A form registers itself in `model.FORMS` by subclassing `Model`, and every module here is loaded.
"""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules


@cache
def load_forms(package: str = __name__) -> None:
    """Imports every module of a package of forms, so that each registers itself."""
    for module in iter_modules(import_module(package).__path__):
        import_module(f"{package}.{module.name}")

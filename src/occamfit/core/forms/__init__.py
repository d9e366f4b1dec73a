"""Forms: models as plain data. They know how to predict and what they cost, not how to learn.

A form registers itself in `model.FORMS` by subclassing `Model`, and every module here is loaded.
"""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules


@cache
def load_forms() -> None:
    for module in iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")

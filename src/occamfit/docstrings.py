"""Parameters that many public names share are documented once, and filled in here."""

import inspect
from collections.abc import Callable, Mapping
from string import Template
from typing import Any, TypeVar

_Named = TypeVar("_Named", bound=Callable[..., Any])


def documenting(parameters: Mapping[str, str], **sections: str) -> Callable[[_Named], _Named]:
    """A decorator for numpydoc. `$shared` becomes an entry for each parameter in the signature
    that the docstring leaves out. Any other `$name` becomes that one of `sections`, in which
    `$own_name` stands for what is documented."""

    def fill(named: _Named) -> _Named:
        text = inspect.cleandoc(named.__doc__ or "")
        entries = (
            f"{name} : {parameters[name]}"
            for name in inspect.signature(named).parameters
            if name in parameters and f"\n{name} :" not in text
        )
        text = Template(text).substitute(sections, shared="\n".join(entries))
        named.__doc__ = text.replace("$own_name", named.__name__)
        return named

    return fill

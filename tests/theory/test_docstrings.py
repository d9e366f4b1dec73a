import inspect
import re

import pytest

from occamfit import theory
from occamfit.theory import codes, figures, problems

PUBLIC = [getattr(it, name) for it in (theory, codes, figures, problems) for name in it.__all__]


@pytest.mark.parametrize(
    "named",
    [it for it in PUBLIC if callable(it) and it.__module__.startswith(theory.__name__)],
    ids=lambda it: it.__name__,
)
def test_every_public_name_has_numpydoc(named):
    summary, *parts = re.split(r"\n\n(\w+)\n-{4,}\n", inspect.getdoc(named))
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    entries = re.findall(r"^(\w+) : .+\n    \S", sections.get("Parameters", ""), re.MULTILINE)
    assert summary.splitlines()[0].endswith(".")
    assert entries == list(inspect.signature(named).parameters)
    assert ("Returns" in sections) == inspect.isfunction(named)

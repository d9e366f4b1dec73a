"""Names that a release used and that have since changed. Its pickles still ask for them."""

from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

MOVED = {
    "occamfit.core.forms.distance": "occamfit.core.knn.distance",
    "occamfit.learners.holdout.foreign": "occamfit.core.foreign.wrapped",
    "occamfit.theory.bounds.base": "occamfit.theory.bounds.theorem",
}
RENAMED = {"occamfit.theory.bounds.base.Statement": "BoundResult"}


class Aliases:
    """An import hook, so that a moved module is loaded only when something asks for it."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MOVED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        old, new = module.__name__, import_module(MOVED[module.__name__])

        def attribute(name: str) -> object:
            return getattr(new, RENAMED.get(f"{old}.{name}", name))

        vars(module)["__getattr__"] = attribute

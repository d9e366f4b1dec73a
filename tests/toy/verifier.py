"""The toy form, in the verifier."""

import numpy as np

from occamfit.verifier.binomial import ONE
from occamfit.verifier.code import Term
from occamfit.verifier.conditions import Predicate
from occamfit.verifier.forms import Form


class ParsedFlag(Form):
    name, prior = "flag", 1 / 64

    def __init__(self, model, metadata):
        self.test, self.condition = model["condition"], Predicate(model["condition"], metadata)
        self.keys = list(map(metadata.key, model["labels"]))
        self.answers = list(map(metadata.position, model["labels"]))

    def outcomes(self, table):
        return self.condition.says_yes(table).astype(np.intp)

    def encode(self, code):
        own = Term("leaves", ONE / 2), Term("columns", ONE / code.outline.considered)
        return [*code.classes(self.keys), *own, *code.test(self.test)]

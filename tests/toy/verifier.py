"""The toy form, in the verifier."""

from fractions import Fraction

import numpy as np

from occamfit.verifier.code import ONE
from occamfit.verifier.conditions import Predicate
from occamfit.verifier.forms import Form


class ParsedFlag(Form):
    name, prior = "flag", Fraction(1, 64)

    def __init__(self, model, metadata):
        self.condition = Predicate(model["condition"], metadata)
        self.keys = list(map(metadata.key, model["labels"]))
        self.answers = list(map(metadata.position, model["labels"]))

    def outcomes(self, table):
        return self.condition.says_yes(table).astype(np.intp)

    def sources(self):
        return self.condition.sources()

    def encode(self, code):
        code.pay_for_labels(self.keys)
        code.pay("leaves", ONE / 2)
        code.pay("columns", ONE / code.metadata.considered)
        code.pay_for_test(self.condition)

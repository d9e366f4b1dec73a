import math
from functools import cache

import numpy as np
import pytest

from occamfit.theory import binomial_bound, codes, learn_program, problems
from occamfit.theory.programs.language import (
    NUMBER_WORDS,
    TRUTH_WORDS,
    WORDS,
    Node,
    Program,
    atoms,
    constant_word,
    encode,
    evaluate,
)
from occamfit.theory.programs.search import Enumerator, longest_affordable

COLUMNS, LONGEST = 2, 19


@cache
def every_program(bits, truth=True):
    """The whole language at one length, with no merging and no use of symmetry."""
    if bits <= 0:
        return []
    if truth:
        leaves = [Node("nonzero", value=at) for at in range(COLUMNS)] + [
            Node("True"),
            Node("False"),
        ]
        found = [Node("not", (node,)) for node in every_program(bits - len(WORDS["not"]))]
        binary = {">": False, "==": False, "and": True, "or": True, "^": True}
    else:
        leaves = [Node("column", value=at) for at in range(COLUMNS)]
        leaves += [Node("constant", value=value) for value in range(1000)]
        found, binary = [], dict.fromkeys("+-*", False)
    found += [atom for atom in leaves if len(encode(atom, COLUMNS)) == bits]
    for symbol, kind in binary.items():
        rest = bits - len(WORDS[symbol])
        for left in range(1, rest):
            lefts, rights = every_program(left, kind), every_program(rest - left, kind)
            found += [Node(symbol, (a, b)) for a in lefts for b in rights]
    return found


def test_the_code_is_prefix_free():
    for words in TRUTH_WORDS, NUMBER_WORDS:
        assert sum(codes.weights(words.values()).values()) == 1
    assert codes.is_prefix_free(map(constant_word, range(5000)))
    words = [encode(node, COLUMNS) for bits in range(LONGEST + 1) for node in every_program(bits)]
    assert codes.is_prefix_free(words)
    assert 0.5 < codes.kraft_sum(words) <= 1


@pytest.mark.parametrize("columns", [1, 2, 5])
def test_atoms_are_listed_at_the_length_of_their_code(columns):
    values = {"constant": 504, "column": columns, "nonzero": columns, "True": 1, "False": 1}
    for symbol, count in values.items():
        lengths = [len(encode(Node(symbol, value=value), columns)) for value in range(count)]
        listed = [(value, bits) for bits in range(17) for value in atoms(symbol, bits, columns)]
        assert listed == list(enumerate(lengths))


def test_the_limits_that_the_reference_gives():
    assert [longest_affordable(1000, columns) for columns in (6, 10, 20)] == [28, 29, 31]


@pytest.mark.parametrize("seed", range(4))
def test_the_search_against_trying_every_program(seed):
    generator = np.random.default_rng(seed)
    points = generator.integers(-2, 4, size=(37, COLUMNS)).astype(float)
    target = generator.choice(len(every_program(LONGEST)))
    labels = evaluate(every_program(LONGEST)[target], points) ^ (generator.random(37) < 0.3)
    search, found, fewest = Enumerator(points, labels, LONGEST), 38, 38
    for bits in range(1, LONGEST + 1):
        errors, node = search.best_of_length(bits)
        if node is not None:
            assert len(encode(node, COLUMNS)) == bits
            assert (evaluate(node, points) != labels).sum() == errors
        found = min(found, errors)
        fewest = min(
            [fewest, *((evaluate(n, points) != labels).sum() for n in every_program(bits))]
        )
        assert found == fewest


def test_a_program_prints_as_the_python_that_it_computes():
    points = np.array([[0, 0], [1, 0], [0, 3], [1, -2], [1, 1], [0, 7]], dtype=float)
    rows = [{"a": int(a), "b": int(b)} for a, b in points]
    for bits in range(LONGEST + 1):
        for node in every_program(bits)[::5]:
            program = Program(node, ("a", "b"), frozenset([0]))
            text = compile(str(program), "program", "eval")
            assert [bool(eval(text, row)) for row in rows] == program(points).tolist()


@pytest.mark.parametrize(
    ("text", "levels", "target"),
    [
        ("x0 ^ x3 ^ x5", 2, lambda x: (x[:, 0] + x[:, 3] + x[:, 5]) % 2 == 1),
        ("x0 * x1 > 6", 7, lambda x: x[:, 0] * x[:, 1] > 6),
    ],
)
def test_recovery_under_label_noise(text, levels, target):
    generator = np.random.default_rng(0)
    problem = problems.noisy(target, generator.integers(levels, size=(20_000, 10)), noise=0.05)
    fit = learn_program(*problem.sample(1000, seed=1))
    assert str(fit.program) == text
    assert problem.true_error(fit.program) == pytest.approx(0.05)
    assert 0.05 < fit.error_bound < 0.13
    nats = len(fit.program.code) * math.log(2) + math.log(20)
    assert fit.error_bound == pytest.approx(binomial_bound(fit.errors, 1000, nats))
    assert not fit.optimal
    assert f"No program of up to {fit.complete_to} bits" in str(fit)


def test_the_certificate_holds_on_noise_only_because_it_pays_for_the_program():
    problem = problems.noisy(lambda x: x[:, 0] > 1, 16, noise=0.5)
    fits = [learn_program(*problem.sample(60, seed), max_bits=13) for seed in range(40)]
    assert np.mean([fit.error_bound < 0.5 for fit in fits]) <= 0.05
    assert np.mean([binomial_bound(fit.errors, 60, math.log(20)) < 0.5 for fit in fits]) > 0.3


def test_the_code_does_not_depend_on_what_the_columns_hold():
    labels = np.arange(40) % 2
    flags = learn_program(np.column_stack([labels, 0 * labels, 0 * labels]), labels)
    counts = learn_program(np.column_stack([7 * labels, np.arange(40), np.ones(40)]), labels)
    assert (str(flags.program), str(counts.program)) == ("x0", "x0 != 0")
    assert flags.program.code == counts.program.code == "0000"
    assert flags.optimal


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"max_bits": 10**9}, r"limit for 2 rows and 1 column is \d+ bits"),
        ({"max_bits": 2}, "max_bits"),
        ({"names": ["print(1)"]}, "cannot name a column"),
        ({"names": ["a", "b"]}, "one for each column"),
        ({"delta": 0}, "delta"),
    ],
)
def test_refusals(options, words):
    with pytest.raises(ValueError, match=words):
        learn_program([1, 2], [0, 1], **options)

"""Searches compute only what every machine computes alike."""

import ast
import math
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from occamfit.learners import portable
from occamfit.learners.jit import kernel

LEARNERS = Path(portable.__file__).parent
VARYING = {"log", "log2", "log10", "log1p", "exp", "exp2", "expm1", "lgamma", "pow", "power", "sin"}
VARYING |= {"cos", "tanh", "geomspace", "dot", "matmul", "einsum", "convolve", "default_rng"}


def varying(node):
    match node:
        case ast.Call(func=ast.Name(id="steady")):
            return
        case ast.BinOp(op=ast.MatMult()):
            yield node.lineno
        case ast.Attribute(attr=name) if name in VARYING:
            yield node.lineno
    for child in ast.iter_child_nodes(node):
        yield from varying(child)


def test_no_learner_calls_a_maths_library_or_blas_directly():
    assert list(varying(ast.parse("np.log(a)\nb @ c\nsteady(np.sin(d))"))) == [1, 2]
    paths = (path for path in LEARNERS.rglob("*.py") if path.name != "portable.py")
    found = {path: list(varying(ast.parse(path.read_text("utf-8")))) for path in paths}
    assert {path: lines for path, lines in found.items() if lines} == {}


def test_steady_rounds_to_32_bits_and_so_hides_the_last():
    x = np.random.default_rng(0).normal(size=2000) * 10.0 ** np.arange(-100, 100, 0.1)
    mantissas, exponents = np.frexp(x)
    rounded = [round(Fraction(it) * 2**32) / 2**32 for it in mantissas]
    assert portable.steady(x).tolist() == np.ldexp(rounded, exponents).tolist()
    assert portable.steady(np.nextafter(x, np.inf)).tolist() == portable.steady(x).tolist()


def test_no_tabulated_logarithm_is_near_a_step_of_the_rounding():
    exact = np.log2(np.arange(2, 1 << 16))
    for factor in 1 - 2.0**-52, 1 + 2.0**-52:
        assert (portable.steady(exact * factor) == portable.steady(exact)).all()


@kernel
def compiled(x):
    return portable.log(x), portable.exp(x), portable.log1p(x), portable.log_factorial(x)


@pytest.mark.parametrize("x", [1.0, 2.0, 7.0, 150.0])
def test_kernels_and_python_agree(x):
    assert compiled(x) == compiled.py_func(x)
    expected = math.log(x), math.exp(x), math.log(1 + x), math.log(math.factorial(int(x)))
    assert compiled(x) == pytest.approx(expected, rel=2.0**-31)

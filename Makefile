PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
INSTALL = $(BIN)/python -m pip install --quiet --editable

.PHONY: demo test lint mutants lowest bench

demo: $(VENV)/.base
	$(BIN)/occamfit demo --model risk

test: $(VENV)/.test
	$(BIN)/python -m pytest --numprocesses=auto --maxprocesses=4 --dist=worksteal

lint: $(VENV)/.test $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict src
	$(BIN)/lint-imports

# Breaks each thing that a certificate rests on in turn, and checks that its test notices.
mutants: $(VENV)/.test
	$(BIN)/python tests/mutants.py

# Tests that use every dependency between them, and compile few kernels.
LOWEST_TESTS = tests/tables tests/core/test_binomial.py tests/core/test_model_file.py \
	tests/cli/test_exit_codes.py tests/cli/test_outputs.py tests/cli/test_shell.py \
	tests/api/test_converted_trees.py tests/theory/test_commands.py \
	tests/export/test_export_command.py tests/export/test_fonts.py tests/learners/test_jit.py \
	tests/classic/test_forest.py::test_threads_and_dask_give_the_same_model
LOWEST = $(VENV)/lowest

# Those tests, with each dependency at its lower limit. Kernels are kept apart from the usual ones.
lowest: $(LOWEST)/.ready
	NUMBA_CACHE_DIR=$(LOWEST)/kernels $(LOWEST)/bin/python -m pytest $(LOWEST_TESTS)

$(LOWEST)/.ready: pyproject.toml
	$(PYTHON) -m venv --clear $(@D)
	$(PYTHON) -c 'import tomllib; project = tomllib.load(open("$<", "rb"))["project"]; \
		needs = project["dependencies"] + project["optional-dependencies"]["dask"]; \
		print("\n".join(needs).replace(">=", "=="))' > $(@D)/limits.txt
	$(@D)/bin/python -m pip install --quiet --no-compile --requirement $(@D)/limits.txt --editable ".[test]"
	@touch $@

# make bench DATA=path/to/data
bench: $(VENV)/.test $(VENV)/.peers $(VENV)/fasterrisk/.ready $(VENV)/pysubgroup/.ready
	$(BIN)/python -m benchmarks "$(DATA)"

# These pin old libraries, so each gets an environment of its own.
$(VENV)/fasterrisk/.ready: PEER = fasterrisk==0.1.10
$(VENV)/pysubgroup/.ready: PEER = pysubgroup==0.9.0
$(VENV)/fasterrisk/.ready $(VENV)/pysubgroup/.ready: | $(BIN)/python
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet $(PEER)
	@touch $@

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml | $(BIN)/python
	$(INSTALL) .
	@touch $@

$(VENV)/.%: pyproject.toml | $(BIN)/python
	$(INSTALL) ".[$*]"
	@touch $@

PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
INSTALL = $(BIN)/python -m pip install --quiet --editable

.PHONY: demo test lint mutants bench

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

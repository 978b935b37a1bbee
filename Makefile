PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

.PHONY: demo test lint docs benchmarks

demo: $(READY)
	@$(BIN)/feedback-broker demo

test: $(READY)
	$(BIN)/pytest -n auto

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The generated reference and the README's picture.
docs: $(READY)
	$(BIN)/python -m tests.docs.reference
	$(BIN)/python -m tests.docs.picture

benchmarks: $(READY)
	$(BIN)/python -m tests.benchmarks.shim
	$(BIN)/python -m tests.benchmarks.waiting

$(READY): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed; name one with: make PYTHON=python3.12")'
	@echo "Setting up .venv, which takes a minute the first time."
	@$(PYTHON) -m venv .venv
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@

PYTHON ?= python3
BIN := .venv/bin
ENVIRONMENT := .venv/.installed

# Makes uv trust the system's certificates, as hospital networks need.
export UV_NATIVE_TLS ?= 1

.PHONY: demo test lint install constraints

demo: $(ENVIRONMENT)
	$(BIN)/kg demo

test: $(ENVIRONMENT)
	$(BIN)/pytest

lint: $(ENVIRONMENT)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(ENVIRONMENT)

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv

$(ENVIRONMENT): pyproject.toml constraints.txt | $(BIN)/uv
	$(BIN)/uv pip install --python $(BIN)/python --compile-bytecode \
		--constraint constraints.txt --editable '.[dev]'
	touch $@

# For maintainers: pin what is installed now.
constraints:
	$(BIN)/uv pip freeze --python $(BIN)/python --exclude-editable | grep -v '^pip==' > constraints.txt

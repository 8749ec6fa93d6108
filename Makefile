PYTHON ?= python3
BIN := .venv/bin
ENVIRONMENT := .venv/.installed

# Makes uv trust the system's certificates, as hospital networks need.
export UV_NATIVE_TLS ?= 1

# Each has a Neo4j of its own.
WORKERS ?= 2

.PHONY: demo test lint docs bench install browser constraints

demo: $(ENVIRONMENT)
	$(BIN)/kg demo

test: $(ENVIRONMENT) browser
	$(BIN)/pytest --numprocesses $(WORKERS) --dist loadfile

lint: $(ENVIRONMENT)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(ENVIRONMENT)
	$(BIN)/python scripts/reference.py

# Rewrites the figures of docs/benchmarks.md. DATA is the folder of real files; ONLY names sections.
bench: $(ENVIRONMENT)
	$(BIN)/python benchmarks/page.py "$(DATA)" $(ONLY)

install: $(ENVIRONMENT)

# Two tests drive Chromium. If the machine has none, Playwright's own is fetched.
browser: $(ENVIRONMENT)
	@command -v chromium || command -v chromium-browser || command -v google-chrome \
		|| $(BIN)/playwright install --no-shell chromium \
		|| echo "No Chromium: the tests that need it are skipped. Install your system's package."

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

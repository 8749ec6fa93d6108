PYTHON ?= python3
BIN := .venv/bin

# Makes uv trust the system's certificates, as hospital networks need.
export UV_NATIVE_TLS ?= 1

# Each has a Neo4j of its own.
WORKERS ?= 2

.PHONY: demo test lint docs bench install browser constraints

demo: .venv/.has-kg
	$(BIN)/kg demo

# With ALL=1, as in CI, also the slow tests that kill programs or restore dumps again and again.
test: .venv/.has-test browser
	$(BIN)/pytest --numprocesses $(WORKERS) --dist loadfile $(if $(ALL),,-m "not slow")

lint: .venv/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.has-kg
	$(BIN)/python scripts/reference.py

# Rewrites the figures of docs/benchmarks.md. DATA is the folder of real files; ONLY names sections.
bench: .venv/.has-bench .venv/.has-warehouse
	$(BIN)/python benchmarks/page.py "$(DATA)" $(ONLY)

install: .venv/.has-dev

# Some tests drive Chromium. If the machine has none, Playwright's own is fetched.
browser: .venv/.has-test
	@command -v chromium || command -v chromium-browser || command -v google-chrome \
		|| $(BIN)/playwright install --no-shell chromium \
		|| echo "No Chromium: the tests that need it are skipped. Install your system's package."

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv

PINNED := --python $(BIN)/python --constraint constraints.txt

# The build of torch that suits this machine, if its index answers. Without a GPU, that is far smaller.
OWN_TORCH = $(shell echo torch | UV_NATIVE_TLS=$(UV_NATIVE_TLS) UV_HTTP_RETRIES=0 UV_HTTP_TIMEOUT=5 \
	$(BIN)/uv pip compile - $(PINNED) --no-deps --torch-backend auto >/dev/null 2>&1 \
	&& echo --torch-backend auto)

# The ordinary build cannot start without its GPU libraries, but it can without its GPU compiler.
UNNEEDED = $(if $(shell command -v nvidia-smi),,triton)

# Installs kg alone, or with the extra of pyproject.toml that the name ends in. Where Python may not
# write bytecode, each command would compile kg anew, so that is done here.
.venv/.has-%: pyproject.toml constraints.txt | $(BIN)/uv
	echo $(UNNEEDED) | $(BIN)/uv pip install $(PINNED) $(OWN_TORCH) --excludes - \
		--compile-bytecode --editable '.$(filter-out [kg],[$*])'
	$(BIN)/python -m compileall -q kg hcoe
	touch $@

# For maintainers: pin what is installed now. torch chooses its own GPU libraries. On macOS, the
# newest torch and ONNX Runtime depend on the system's version, and torch limits setuptools.
constraints:
	$(BIN)/uv pip freeze --python $(BIN)/python --exclude-editable | sed -E \
		-e '/^(pip==|triton==|nvidia-|cuda-)/d' -e 's/\+.*//' \
		-e 's/^(torch|onnxruntime|setuptools)==.*/&; sys_platform == "linux"/' > constraints.txt

PYTHON ?= python3.14
BIN = .venv/bin

# The tests start hundreds of processes, and without bytecode each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: search test lint install

search: install
	$(BIN)/kcsearch search

# Three processes keep two cores busy, since many tests wait for servers. Idle BLAS and OpenMP threads must not spin.
test: .venv/dev
	OMP_WAIT_POLICY=passive OPENBLAS_THREAD_TIMEOUT=4 $(BIN)/pytest -n 3 --dist loadfile

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/installed

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --no-compile --editable '.[dev]'
	touch $@ .venv/installed

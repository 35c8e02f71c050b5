# `make run` opens the dashboard, `make test` runs every check, and `make quick` those that take least time.
# Each installs what it needs into .venv.
ifeq ($(OS),Windows_NT)
PYTHON ?= python
BIN := .venv/Scripts
else
PYTHON ?= python3
BIN := .venv/bin
endif
STAMP = $(BIN)/python -c "open('$@', 'w').close()"
PYTEST = $(BIN)/python -m pytest --numprocesses logical --maxprocesses 8 --dist worksteal
# The tests of the layers that lead from files to curves.
QUICK := tests/core tests/io tests/matching tests/losses tests/evaluation

.PHONY: run test quick lint

run: .venv/installed
	$(BIN)/python -m hierviz $(ARGS)

test: lint
	$(BIN)/mypy
	$(PYTEST) $(ARGS)

quick: lint
	$(PYTEST) $(QUICK) $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports

# Each core has a worker already. Tests start many Pythons, which should not all compile the package anew.
test quick: export OMP_NUM_THREADS = 1
test quick: export PYTHONDONTWRITEBYTECODE =

.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c "import sys; sys.version_info >= (3, 11) or sys.exit('hierviz needs Python 3.11 or later. Name one, as in: make run PYTHON=python3.12')"
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --requirement requirements.txt --editable .
	@$(STAMP)

.venv/installed-dev: requirements-dev.txt .venv/installed
	$(BIN)/python -m pip install --requirement requirements-dev.txt
	@$(STAMP)

# `make run` opens the dashboard, and `make test` runs every check. Each installs what it needs into .venv.
ifeq ($(OS),Windows_NT)
PYTHON ?= python
BIN := .venv/Scripts
else
PYTHON ?= python3
BIN := .venv/bin
endif
STAMP = $(BIN)/python -c "open('$@', 'w').close()"

.PHONY: run test

run: .venv/installed
	$(BIN)/python -m hierviz $(ARGS)

test: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m pytest $(ARGS)

.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c "import sys; sys.version_info >= (3, 11) or sys.exit('hierviz needs Python 3.11 or later. Name one, as in: make run PYTHON=python3.12')"
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --requirement requirements.txt --editable .
	@$(STAMP)

.venv/installed-dev: requirements-dev.txt .venv/installed
	$(BIN)/python -m pip install --requirement requirements-dev.txt
	@$(STAMP)

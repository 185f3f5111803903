PYTHON ?= python3
BIN := .venv/bin
ifeq ($(OS),Windows_NT)
BIN := .venv/Scripts
endif

.PHONY: run test dev lint docs docs-check

run: .venv/has-test
	@echo "For the commands in the lessons, first run: source $(BIN)/activate"
	@$(BIN)/python s01_agent_loop/code.py

test: .venv/has-test
	$(BIN)/python -m pytest -n 3

dev: .venv/has-test .venv/has-dev

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy common course benchmarks $(wildcard s[0-9][0-9]_*)

docs: dev
	$(BIN)/python -m course.docs
	$(BIN)/mkdocs build --strict

docs-check: dev
	$(BIN)/python -m course.docs --check
	$(BIN)/mkdocs build --strict

# Installs the course with one of the extras in pyproject.toml.
.venv/has-%: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "One Loop needs Python 3.11 or later. Name one, as in: make PYTHON=python3.12 run")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e '.[$*]'
	@touch $@

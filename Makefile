# Each target sets up what it needs in .venv; Python 3.11+ and make are enough.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint lab bench fuzz

demo: .venv/installed
	$(BIN)/saba demo -o saba-demo

test: .venv/installed-dev
	$(BIN)/pytest -q -n auto

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Real servers and a real browser, on loopback. Installing them needs Debian or Ubuntu.
lab: .venv/installed-dev
	tests/lab/install.sh
	$(BIN)/pytest -q -n auto -m lab

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install -q -e '.[dev]'
	touch $@

# Each target sets up what it needs in .venv; Python 3.11+ and make are enough.
PYTHON ?= python3
BIN := .venv/bin
# The tests start many processes, which must not each compile Saba anew.
unexport PYTHONDONTWRITEBYTECODE
# They also fill the cores already, so more threads would only fight over them.
export OPENBLAS_NUM_THREADS = 1
export OMP_NUM_THREADS = 1
# Many tests wait out a delay or a server, so two for each core end sooner than one.
export WORKERS ?= $(shell $(PYTHON) -c 'import os; print(min(2 * os.cpu_count(), 8))')

.PHONY: demo test lowest lint lab lab-tools bench fuzz commands

demo: .venv/installed
	$(BIN)/saba demo -o saba-demo

test: .venv/installed-dev
	$(BIN)/pytest -q -n $(WORKERS) --dist loadfile

# A quick set of tests, with every dependency at the lowest version that pyproject.toml allows.
lowest: .venv/installed-dev
	tests/lowest.sh

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Real servers and a real browser, on loopback. Installing them needs Debian or Ubuntu.
lab: .venv/installed-dev lab-tools
	$(BIN)/pytest -q -n $(WORKERS) --dist loadfile -m lab

lab-tools: .venv/installed
	tests/lab/install.sh
	tests/lab/install_seaweedfs.sh
	tests/lab/build_apps.sh

bench: .venv/installed-dev
	tests/lab/install.sh
	$(BIN)/python benchmarks/commands.py

fuzz: .venv/installed-dev
	$(BIN)/python tests/fuzz.py

commands: .venv/installed
	PYTHONPATH=tests $(BIN)/python -m support.commands_page > docs/reference/commands.md
	PYTHONPATH=tests $(BIN)/python -m support.keyword_types

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	touch $@

# With uv, whose cache then serves `lowest` and the lab's tools too.
.venv/installed-dev: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q uv
	$(BIN)/uv pip install -q --compile-bytecode --python $(BIN)/python -e '.[dev]'
	touch .venv/installed $@

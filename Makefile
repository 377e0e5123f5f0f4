PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
UV := $(BIN)/uv
INSTALL := $(UV) pip install --quiet --python $(BIN)/python --compile-bytecode --constraint requirements.txt
# By file, since a file's tests share its servers and stores.
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder
# Every command and Ray worker would otherwise compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: stack stack-stop demo test test-quick check bench lock

demo: .venv/installed
	$(BIN)/oceancarbon demo

test: .venv/installed-dev
	$(PYTEST)

test-quick: .venv/installed-dev
	$(PYTEST) -m "not slow"

# mypy and import-linter cannot follow the editable install of flows/ and tasks/, so they read a real one.
check: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build
	$(UV) pip install --quiet --python $(BIN)/python --no-deps --no-cache --target build/site .
	cd build/site && $(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache oceancarbon ../../infra
	cd build/site && $(BIN)/lint-imports ../../pyproject.toml --no-cache

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks $(ONLY)

# JOBS is a folder of configurations to deploy; without it, a simulated ocean's.
stack: .venv/installed-dev
	exec $(BIN)/python -m infra.stack $(if $(JOBS),--jobs "$(JOBS)")

stack-stop: .venv/installed-dev
	$(BIN)/python -m infra.stack --stop

lock: | $(UV)
	$(UV) pip compile --quiet pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --output-file requirements.txt

$(UV):
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/installed: pyproject.toml requirements.txt | $(UV)
	$(INSTALL) --editable .
	touch $@

.venv/installed-dev: pyproject.toml requirements.txt | $(UV)
	$(INSTALL) --editable ".[dev]"
	touch $@ .venv/installed

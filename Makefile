PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
TORCH ?= torch==2.13.0
PYTEST_FLAGS ?= -n 2

.PHONY: install demo test test-all lint typecheck bench

install: $(VENV)/.core

demo: $(VENV)/.core
	$(BIN)/earmark demo

test: $(VENV)/.core
	$(BIN)/python -m pytest $(PYTEST_FLAGS) -m "not extras"

test-all: $(VENV)/.extras
	$(BIN)/python -m pytest $(PYTEST_FLAGS)

lint: $(VENV)/.extras
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

# mypy cannot follow package_dir, so it reads a tree of links laid out as the package installs.
typecheck: $(VENV)/.extras
	rm -rf build/typecheck && mkdir -p build/typecheck/earmark
	ln -s "$(CURDIR)"/earmark/* "$(CURDIR)/datasets_scripts" "$(CURDIR)/loaders" "$(CURDIR)/metrics" build/typecheck/earmark/
	cd build/typecheck && "$(abspath $(BIN))/mypy" --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache -p earmark

bench: $(VENV)/.extras
	$(BIN)/python -m benchmarks

$(VENV)/.core: setup.cfg setup.py
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable ".[test]"
	touch $@

$(VENV)/.extras: $(VENV)/.core
	$(BIN)/python -m pip install --quiet "$(TORCH)"
	$(BIN)/python -m pip install --quiet --editable ".[models,duplex,space,ray,dev]"
	touch $@

PYTHON ?= python3
UV := .tools/bin/uv
BIN := .venv/bin
PROTOS := $(wildcard protos/showhand/v1/*.proto)

.PHONY: setup demo test lint bench lock

setup: .venv/installed

demo: setup
	$(BIN)/showhand demo $(ARGS)

test: setup
	$(BIN)/pytest -n 2 --dist loadfile $(ARGS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: setup
	$(UV) pip install --quiet --python $(BIN)/python --constraints requirements.lock --requirements pyproject.toml \
		--extra peers
	$(BIN)/python -m benchmarks $(ARGS)

lock: $(UV)
	$(UV) pip compile --quiet --universal --python-version 3.11 --extra dev --no-header --no-annotate \
		--output-file requirements.lock pyproject.toml

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv

# PyBullet has a wheel only for Python 3.11. On any other it compiles for several minutes.
.venv/pyvenv.cfg: | $(UV)
	$(UV) venv --quiet --python 3.11 .venv || $(UV) venv --quiet --python $(PYTHON) .venv

.venv/installed: .venv/pyvenv.cfg pyproject.toml requirements.lock hatch_build.py $(PROTOS) | $(UV)
	$(UV) pip install --quiet --python $(BIN)/python --compile-bytecode --reinstall-package showhand \
		--requirements requirements.lock --editable .
	touch $@

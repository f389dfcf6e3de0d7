# uv finds or downloads the Python that .python-version names. If uv is not on the PATH, it is installed under build/.
PYTHON ?= python3
UV ?= $(or $(shell command -v uv),build/uv/bin/uv)
BIN := .venv/bin

.PHONY: demo test

demo: .venv/.installed
	$(BIN)/tonespell check examples/letter.txt; test $$? -eq 1
	$(BIN)/tonespell fix examples/letter.txt

test: .venv/.installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/pytest --numprocesses 2 --dist loadfile

# From /, because pyenv would otherwise require the version in .python-version to be installed already.
build/uv/bin/uv:
	cd / && $(PYTHON) -m venv "$(CURDIR)/build/uv"
	build/uv/bin/python -m pip install --quiet uv

.venv/pyvenv.cfg: .python-version | $(UV)
	$(UV) venv --quiet --clear .venv

.venv/.installed: pyproject.toml .venv/pyvenv.cfg
	$(UV) pip install --quiet --python .venv --editable .
	touch $@

.venv/.installed-for-tests: pyproject.toml .venv/pyvenv.cfg
	$(UV) pip install --quiet --python .venv --editable . --all-extras --requirements pyproject.toml
	touch $@ .venv/.installed

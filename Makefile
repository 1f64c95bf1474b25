PYTHON ?= python3
# The code generator runs on Python 3.11 or 3.12 only.
CODEGEN_PYTHON ?= $(PYTHON)
UV := .tools/uv/bin/uv
BIN := .venv/bin

.PHONY: demo install test test-all lint generate lock

demo: .venv/.runtime
	$(BIN)/ragmeter run

install: .venv/.runtime

test: .venv/.dev
	$(BIN)/pytest -n auto -m "not slow"

test-all: .venv/.dev
	$(BIN)/pytest -n auto

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/buf lint
	$(BIN)/buf format --diff --exit-code

generate: .tools/codegen/.ready
	.tools/codegen/bin/python -m scripts.generate

lock: $(UV)
	$(COMPILE) pyproject.toml --all-extras --group dev -o requirements/dev.lock
	$(COMPILE) pyproject.toml -c requirements/dev.lock -o requirements/runtime.lock

COMPILE = $(UV) pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate

$(UV):
	$(PYTHON) -m venv .tools/uv
	.tools/uv/bin/pip install --quiet uv==0.14.0

$(BIN)/python:
	$(PYTHON) -m venv --without-pip .venv

.venv/.%: requirements/%.lock pyproject.toml | $(UV) $(BIN)/python
	$(UV) pip install --quiet --compile-bytecode --python .venv -r $< -e .
	touch $@

.tools/codegen/.ready: requirements/codegen.lock | $(UV)
	$(CODEGEN_PYTHON) -m venv --without-pip .tools/codegen
	$(UV) pip install --quiet --python .tools/codegen -r $<
	touch $@

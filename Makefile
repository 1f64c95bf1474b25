PYTHON ?= python3
# The code generator runs on Python 3.11 or 3.12 only.
CODEGEN_PYTHON ?= $(PYTHON)
UV := .tools/uv/bin/uv
BIN := .venv/bin
PROTOC_GEN_GO := v1.36.12
PROTOC_GEN_GO_GRPC := v1.6.2
GO_PLUGINS := .tools/go-$(PROTOC_GEN_GO)-$(PROTOC_GEN_GO_GRPC)
RELEASED := protos/released.binpb

.PHONY: demo install compiled test test-slow bench fuzz lint lint-go generate check-generated breaking release-contracts lock

demo: .venv/.runtime
	$(BIN)/ragmeter run

install: .venv/.runtime

test: compiled
	$(BIN)/pytest -n auto -m "not slow"

test-slow: compiled .tools/integrations/.ready
	$(BIN)/pytest -n auto -m slow

fuzz: compiled
	$(BIN)/python -m tests.fuzz

# As an installed copy is. Tests and benchmarks start many processes.
compiled: .venv/.dev
	$(BIN)/python -m compileall -q evaluation_server clients/python

bench: compiled .venv/.bench .tools/ragas/.ready
	$(BIN)/python -m benchmarks.speed $(ROWS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/buf lint
	$(BIN)/buf format --diff --exit-code

lint-go:
	@unformatted=$$(gofmt -l clients/go) && echo "$$unformatted" && test -z "$$unformatted"
	go -C clients/go vet ./...
	go -C clients/go mod tidy -diff

generate: .tools/codegen/.ready $(GO_PLUGINS)/.ready
	.tools/codegen/bin/python -m scripts.generate $(GO_PLUGINS)

# Fails unless all generated files are committed as the protos give them.
check-generated: generate
	@changed=$$(git status --porcelain -- clients docs/api-reference.md); echo "$$changed"; test -z "$$changed"

breaking: .venv/.dev
	$(BIN)/buf breaking --against $(RELEASED)

# Run at a release: from then on, `make breaking` holds the protos to what they are now.
release-contracts: .venv/.dev
	$(BIN)/buf build --exclude-source-info -o $(RELEASED)

lock: $(UV)
	$(COMPILE) pyproject.toml --all-extras --group dev -o requirements/dev.lock
	$(COMPILE) pyproject.toml -c requirements/dev.lock -o requirements/runtime.lock
	$(COMPILE) pyproject.toml --group dev --group bench -c requirements/dev.lock -o requirements/bench.lock
	$(COMPILE) pyproject.toml --group integrations -o requirements/integrations.lock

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

# RAGFlow's SDK asks for Python 3.13, but needs nothing of it.
.tools/integrations/.ready: requirements/integrations.lock pyproject.toml | $(UV)
	$(PYTHON) -m venv --without-pip $(@D)
	$(UV) pip install --quiet --compile-bytecode --python $(@D) -r $< -e .
	$(UV) pip install --quiet --python $(@D) --python-version 3.13 ragflow-sdk==0.27.0
	touch $@

# Only its import is timed. It does not import with the newest langchain-community.
.tools/ragas/.ready: | $(UV)
	$(PYTHON) -m venv --without-pip $(@D)
	$(UV) pip install --quiet --compile-bytecode --python $(@D) ragas==0.4.3 langchain-community==0.4.1
	touch $@

$(GO_PLUGINS)/.ready:
	GOBIN="$(CURDIR)/$(@D)" go install google.golang.org/protobuf/cmd/protoc-gen-go@$(PROTOC_GEN_GO)
	GOBIN="$(CURDIR)/$(@D)" go install google.golang.org/grpc/cmd/protoc-gen-go-grpc@$(PROTOC_GEN_GO_GRPC)
	touch $@

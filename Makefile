# No -trimpath here: checkouts would then share cached cgo output, and go vet would open files of one that is gone.
TOOLS := .tools
PYTHON_SOURCES = $(shell git ls-files '*.py' ':!examples' ':!*testdata*')

.PHONY: build test race lint generate bench dist setup

build:
	go build -o bin/reprobe ./cmd/reprobe

test: setup
	go test -timeout 20m ./...

race: setup
	go test -race -timeout 60m ./...

setup: node_modules $(TOOLS)/actionlint
	.ci/setup

# The linter's cache holds absolute paths, so a shared one blames files of other checkouts.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/$(TOOLS)/lint-cache
lint: node_modules $(TOOLS)/python $(TOOLS)/golangci-lint
	go vet ./...
	$(TOOLS)/golangci-lint run ./...
	npm run --silent lint
	$(TOOLS)/python/bin/ruff check
	$(TOOLS)/python/bin/mypy --strict $(PYTHON_SOURCES)

# The output of both is committed, so that `go build` alone works.
generate: node_modules
	go tool templ generate
	npm run --silent build

# Pick some with, for example, `make bench BENCH=HealthyRun`.
BENCH ?= .
BENCHMARK = go test -p 1 -run '^$$' -bench '$(BENCH)' -timeout 60m
bench: setup build
	$(BENCHMARK) -benchtime 1x ./cmd/reprobe/...
	$(BENCHMARK) -benchtime 5x ./engine/host/service
	$(BENCHMARK) -benchtime 200x ./web

dist:
	.ci/dist

node_modules: package-lock.json
	npm ci --no-audit --no-fund
	touch $@

$(TOOLS)/python:
	python3 -m venv $@ && $@/bin/pip install --quiet ruff==0.17.8 mypy==2.5.0 || { rm -rf $@; exit 1; }

$(TOOLS)/golangci-lint:
	.ci/get-tool $@ 2.12.2 github.com/golangci/golangci-lint/v2/cmd/golangci-lint

$(TOOLS)/actionlint:
	.ci/get-tool $@ 1.7.12 github.com/rhysd/actionlint/cmd/actionlint

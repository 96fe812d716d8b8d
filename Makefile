# Each target sets up what it needs, given Go, Python 3 and make. integration also needs micromamba, or else MinIO, Garage and PyTorch, and Chromium.

GOLANGCI_VERSION := v2.15.0
GOLANGCI := bin/golangci-lint-$(GOLANGCI_VERSION)
VENV := .venv/ready
TORCH_PYTEST = python=$$(sh scripts/torch-python.sh) && TQL_BINARY=$(CURDIR)/bin/tql PYTHONPATH=$(CURDIR)/python "$$python" -m pytest -q
COMPILES := go build -gcflags=all="-N -l" ./... # unoptimised, which is quicker
FUZZTIME ?= 1m
export TQL_FASHION_MNIST ?= $(wildcard /usr/share/datasets/fashion-mnist)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

.PHONY: build install demo dist test race lint integration deeplake3 examples stress fuzz bench bench-scale generate

build:
	go build -o bin/tql ./cmd/tql

install: build
	@sh scripts/install.sh bin/tql "$(BINDIR)"

demo: install
	@if cmp -s bin/tql "$$(command -v tql)"; then tql demo; else bin/tql demo; fi

dist:
	sh scripts/dist.sh $(PLATFORMS)

test:
	go test ./...

race:
	go test -race . ./loader ./internal/parallel ./flight ./internal/ui

lint: $(GOLANGCI) $(VENV)
	$(GOLANGCI) run ./...
	cd internal/kernel/gen && $(CURDIR)/$(GOLANGCI) run ./...
	go mod tidy -diff
	GOOS=windows $(COMPILES)
	GOOS=darwin GOARCH=arm64 $(COMPILES)
	.venv/bin/ruff check --no-cache .
	.venv/bin/ruff format --no-cache --check .
	sh scripts/typecheck.sh

integration: build $(VENV)
	sh scripts/s3-servers.sh minio
	sh scripts/s3-servers.sh garage
	TQL=$(CURDIR)/bin/tql .venv/bin/pytest -q integration --ignore integration/test_from_deeplake4.py --ignore integration/test_manual.py --ignore integration/ray
	TQL=$(CURDIR)/bin/tql sh scripts/offline.sh .venv/bin/pytest -q integration/test_from_deeplake4.py
	$(TORCH_PYTEST) python/tests
	TQL=$(CURDIR)/bin/tql sh scripts/offline.sh .venv/bin/pytest -q integration/test_manual.py
	python=$$(sh scripts/ray-python.sh) && TQL=$(CURDIR)/bin/tql sh scripts/offline.sh "$$python" -m pytest -q integration/ray

# Importing from Deep Lake 3, which needs NumPy 1 and so an environment of its own.
deeplake3: build
	python3 -m venv bin/deeplake3
	bin/deeplake3/bin/pip install --quiet --disable-pip-version-check --no-compile --no-deps -r integration/deeplake/requirements3.txt
	TQL=$(CURDIR)/bin/tql sh scripts/offline.sh bin/deeplake3/bin/pytest -q integration/test_from_deeplake3.py

# The Python examples at full length, with the accuracies that their README gives.
examples: build
	export TQL_FULL_EXAMPLES=1 && $(TORCH_PYTEST) -s python/tests/test_examples.py

stress:
	go test -count=1 -v -timeout 20m ./stress -stress
	go test -count=1 -timeout 20m ./internal/tensorstore -run 'AnyByte|AnyDamage' -every-byte
	go test -count=1 -timeout 20m ./internal/querytest -run Random -rapid.checks=2000 -rounds=3

fuzz:
	sh scripts/fuzz.sh $(FUZZTIME)

bench:
	python3 bench/run.py $(WORKLOADS)

bench-scale: build
	go run ./bench/scale $(SCALE_FLAGS)

generate: $(VENV)
	cd internal/kernel/gen && go run .
	go test ./docs -update
	go test ./api -run TestGoListing -update
	go test ./cmd/tql -run TestListing -update
	.venv/bin/python python/tests/listing.py --update

$(GOLANGCI):
	GOBIN=$(CURDIR)/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)
	mv bin/golangci-lint $@

$(VENV): requirements-dev.txt
	python3 -m venv .venv
	.venv/bin/pip install --quiet --disable-pip-version-check -r requirements-dev.txt
	touch $@

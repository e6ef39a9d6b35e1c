.DEFAULT_GOAL := help
MAKEFLAGS += --no-print-directory
.PHONY: help demo demo-down test test-without-node e2e-cache lint test-unit test-cluster test-e2e
.PHONY: test-upgrade soak fuzz bench generate constraints image

# A Python of 3.11 or later, to make .venv from.
PYTHON ?= python3
# More arguments for pytest, as in: make test-unit ARGS="-k pack -x"
ARGS ?=
# The commit of the release that test-upgrade starts from. This one is 0.1.0.
FROM := 0760bec
# A target of the Dockerfile other than the default, as in: make image TARGET=tools
TARGET :=
IMAGE_NAME := agentfolder$(addprefix -,$(TARGET))
IMAGE ?= localhost/$(IMAGE_NAME):$(shell sed -n 's/^appVersion: //p' helm/agentfolder/Chart.yaml)

BIN := .venv/bin
VENV := .venv/.installed

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "  make %-13s %s\n", $$1, $$2}' Makefile

demo: $(VENV) ## Start a throwaway cluster, run an agent in it, then make two bad edits
	@hack/demo.sh up

demo-down: ## Remove the demo's cluster
	@hack/demo.sh down

# On a new machine the images and the real model take minutes on one core, so they are made meanwhile.
test: ## Lint, then run all three tiers of tests
	@$(MAKE) -j2 test-without-node e2e-cache
	@$(MAKE) test-e2e

# The cluster tier is first because it leaves that core free.
test-without-node:
	@$(MAKE) lint
	@$(MAKE) test-cluster
	@$(MAKE) test-unit

e2e-cache:
	@hack/e2e_cache.sh

lint: $(VENV) ## Check style, types and the direction of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test-unit: $(VENV) ## Test the validator, command line, chart and agent server
	@hack/test.sh unit tests/unit tests/server -n 3 --dist loadfile $(ARGS)

test-cluster: $(VENV) ## Test the operator against a real API server
	@hack/test.sh cluster tests/cluster -n 2 --dist loadfile $(ARGS)

test-e2e: $(VENV) ## Test the image and the chart on a real node
	@hack/test.sh e2e tests/e2e -n 3 --dist loadfile $(ARGS)

test-upgrade: $(VENV) ## Install an earlier release on a real node, use it, and upgrade it
	@UPGRADE_FROM=$(FROM) hack/test.sh upgrade tests/upgrade $(ARGS)

soak: $(VENV) ## Run the operator through many seeded series of faults
	@hack/test.sh cluster tests/cluster/test_faults.py --seeds 20 $(ARGS)

fuzz: $(VENV) ## Fuzz the parsers, as in ARGS="--seconds 600 --seed 1 acl"
	@$(BIN)/python -m tests.fuzz $(ARGS)

bench: $(VENV) ## Run the benchmarks
	@bash -c 'source hack/tools.sh; need_control_plane || { echo "$$LACKING" >&2; exit 1; }; \
		python -m benchmarks $(ARGS)'

generate: $(VENV) ## Write the CRD, schemas and reference pages from the code
	$(BIN)/python hack/generate.py

constraints: ## Pin every dependency to its newest allowed version
	$(PYTHON) -m venv --clear .cache/constraints
	.cache/constraints/bin/pip install -q -e ".[server,dev]"
	echo '# Exact versions for the image and the tests. Refresh with `make constraints`.' >constraints.txt
	.cache/constraints/bin/pip freeze --all --exclude pip --exclude-editable >>constraints.txt
	rm -rf .cache/constraints

image: ## Build the image with Docker, or without it into dist/; TARGET=tools adds npx and uvx
	@if docker info >/dev/null 2>&1; then docker build -t $(IMAGE) $(addprefix --target=,$(TARGET)) .; \
		else hack/image.sh $(IMAGE) dist/$(IMAGE_NAME).tar $(addprefix --target=,$(TARGET)); fi

$(VENV): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || { \
		echo "Python 3.11 or later is needed, with its venv module (Debian: python3-venv)."; \
		echo "Name yours like this: make $(MAKECMDGOALS) PYTHON=python3.12"; exit 1; } >&2
	@echo "Installing agentfolder and its development tools into .venv (a minute or two)"
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@$(BIN)/pip install -c constraints.txt -e ".[server,dev]" >.venv/pip.log 2>&1 || \
		{ tail -n 20 .venv/pip.log >&2; exit 1; }
	@touch $@

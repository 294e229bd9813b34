# Each target does its own set-up. `make help` lists them.

export CARGO_TARGET_DIR ?= $(CURDIR)/target
# Real feeds are worth an optimised build.
export PROFILE ?= $(if $(FEEDS),release,debug)
export PYTHONPATH := $(CURDIR)/infra
export KEVCTL_POSTGRES_BIN ?= $(CARGO_TARGET_DIR)/postgres/bin

VENV := $(CARGO_TARGET_DIR)/venv
PYTHON := $(VENV)/bin/python
KEVCTL := $(CARGO_TARGET_DIR)/$(PROFILE)/kevctl
DEMO := -m local.demo $(if $(FEEDS),--feeds "$(FEEDS)")
OFFLINE := AWS_EC2_METADATA_DISABLED=true AWS_ACCESS_KEY_ID=test AWS_SECRET_ACCESS_KEY=test \
	AWS_REGION=us-east-1 AWS_ENDPOINT_URL=http://127.0.0.1:9 KEVCTL_FEED_MIRROR=http://127.0.0.1:9
RELEASE = kevctl-$(shell cargo pkgid -p kevctl | sed 's/.*@//')-$(shell rustc --print host-tuple)
STACK ?= kevctl

.PHONY: help run demo demo-aws invoke test test-real test-zips lint simulate fuzz bench dist build deploy binaries kevctl ready
.NOTPARALLEL:

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 12

run: ## Download the public feeds, and print the real catalogue
	$(MAKE) PROFILE=release kevctl
	"$(CARGO_TARGET_DIR)/release/kevctl" update || [ $$? = 3 ]
	"$(CARGO_TARGET_DIR)/release/kevctl" kev list --sort seen --limit 25
	"$(CARGO_TARGET_DIR)/release/kevctl" health

demo: ## Import the made-up sample (or FEEDS=dir), run both jobs, print the catalogue and check a scan
	CARGO_INCREMENTAL=0 cargo build --package kevctl --no-default-features --locked $(if $(filter release,$(PROFILE)),--release)
	@infra/install-postgres.sh "$(KEVCTL)" "$(CARGO_TARGET_DIR)/postgres"
	@python3 $(DEMO)

demo-aws: ready ## The same through the deployed functions, on an emulated AWS. HOLD=1 ends in a shell
	@$(PYTHON) $(DEMO) --aws $(if $(HOLD),--hold)

invoke: ready $(VENV)/infra-requirements-lambda ## Give each file in events/ (or EVENT=file) to its function, with cargo-lambda
	@$(PYTHON) -m local.invoke $(EVENT)

test: ready $(VENV)/tests-requirements ## Run the tests
	@infra/install-chromium.sh "$(CARGO_TARGET_DIR)/browser"
	@infra/install-pgbouncer.sh "$(CARGO_TARGET_DIR)/pgbouncer"
	@infra/install-other-postgres.sh "$(CARGO_TARGET_DIR)/other-postgres"
	$(OFFLINE) cargo test --workspace --locked
	$(PYTHON) -m pytest -n 3 --dist loadfile tests/e2e

test-zips: build ready $(VENV)/tests-requirements ## Run the stack's tests on the zips that are deployed
	LAMBDA_ZIPS="$(CARGO_TARGET_DIR)/lambda" $(PYTHON) -m pytest tests/e2e/test_stack.py tests/e2e/test_real_aws.py

test-real: ready $(VENV)/tests-requirements ## Check against real feeds and schemas in DATA=dir
	$(if $(DATA),,$(error DATA must name a folder with feeds/ and other/: see docs/development.md))
	DATA="$(abspath $(DATA))" NMAP_SCRIPTS="$$(infra/find-nmap-scripts.sh "$(CARGO_TARGET_DIR)/nmap")" $(PYTHON) -m pytest -n 2 --dist loadfile tests/real

lint: $(VENV)/tests-requirements ## Check formatting, clippy, ruff and mypy
	cargo fmt --check
	cargo clippy --workspace --all-targets --all-features --locked -- -D warnings
	cargo clippy --package kevctl --no-default-features --locked -- -D warnings
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/ruff check
	$(VENV)/bin/mypy

simulate: ready ## Run SCHEDULES=1000 fault schedules for each job
	SCHEDULES=$(or $(SCHEDULES),1000) cargo test --workspace --test suite -- --nocapture simulation

# What cargo-fuzz would set. Naming the target keeps these flags off the build scripts.
COVERAGE := --cfg fuzzing -Cpasses=sancov-module \
	$(addprefix -Cllvm-args=-sanitizer-coverage-,level=4 inline-8bit-counters pc-table trace-compares)
PARSERS ?= reports bodies ids advice policies $(notdir $(wildcard tests/fixtures/sample/feeds/*))

fuzz: ## Fuzz each of PARSERS for FUZZ_SECONDS=300, guided by coverage
	for parser in $(PARSERS); do \
		PARSER=$$parser RUSTFLAGS="$(COVERAGE)" cargo test --locked --package tests --test fuzz --features libfuzzer \
			--profile fuzz --target host-tuple -- "$(CARGO_TARGET_DIR)/corpus/$$parser" -timeout=10 \
			-max_total_time=$(or $(FUZZ_SECONDS),300) -artifact_prefix="$(CARGO_TARGET_DIR)/corpus/$$parser-" || exit; \
	done

bench: ## Time everything beside its baseline: [SCALE=1] [SEED=1] [ONLY="kev sweep"] [FEEDS=dir]
	$(MAKE) PROFILE=release ready $(VENV)/tests-requirements
	PROFILE=release PYTHONPATH="$(PYTHONPATH):$(CURDIR)/tests" $(PYTHON) -m bench --scale $(or $(SCALE),1) \
		--seed $(or $(SEED),1) $(if $(FEEDS),--feeds "$(FEEDS)") $(if $(KEEP),--keep "$(KEEP)") $(ONLY)

dist: ## Build a release archive of kevctl
	cargo build --workspace --locked --release
	rm -rf "$(CARGO_TARGET_DIR)/dist" && mkdir -p "$(CARGO_TARGET_DIR)/dist/$(RELEASE)"
	cp -R "$(CARGO_TARGET_DIR)/release/kevctl" README.md CHANGELOG.md LICENSE docs "$(CARGO_TARGET_DIR)/dist/$(RELEASE)"
	tar -czf "$(CARGO_TARGET_DIR)/dist/$(RELEASE).tar.gz" -C "$(CARGO_TARGET_DIR)/dist" $(RELEASE)
	@echo "$(CARGO_TARGET_DIR)/dist/$(RELEASE).tar.gz"

build: $(VENV)/infra-requirements-lambda ## Build the functions' zips with cargo-lambda
	PATH="$(VENV)/bin:$$PATH" cargo lambda build --release --locked --package functions --output-format zip

deploy: $(VENV)/infra-requirements ## Deploy: CODE_BUCKET=name PARAMETERS="DatabaseSecretArn=..." [STACK=kevctl] [DATABASE_CA=file]
	$(if $(CODE_BUCKET),,$(error CODE_BUCKET must name a bucket to upload the zips to))
	$(MAKE) build
	$(PYTHON) infra/deploy.py --stack "$(STACK)" --code-bucket "$(CODE_BUCKET)" --zips "$(CARGO_TARGET_DIR)/lambda" \
		$(if $(DATABASE_CA),--database-ca "$(DATABASE_CA)") $(PARAMETERS)

ready: binaries kevctl $(VENV)/infra-requirements

# With the whole workspace's features, so that `make test` can reuse the dependencies.
kevctl:
	cargo build --workspace --locked --bin kevctl $(if $(filter release,$(PROFILE)),--release)
	@infra/install-postgres.sh "$(KEVCTL)" "$(CARGO_TARGET_DIR)/postgres"

# The tests are built with the programs, so that both use one build of each dependency.
binaries:
	cargo build --workspace --locked $(if $(filter release,$(PROFILE)),--release,--all-targets)

$(PYTHON):
	python3 -m venv "$(VENV)"

INSTALL = $(PYTHON) -m pip install --quiet --disable-pip-version-check -r $< && touch $@

$(VENV)/infra-%: infra/%.txt | $(PYTHON)
	$(INSTALL)

$(VENV)/tests-%: tests/%.txt $(VENV)/infra-requirements
	$(INSTALL)

PYTHON ?= python3
FEEDS ?= examples/feeds.opml
BIN = .venv/bin

.PHONY: help install run demo test lint dashboards benchmarks

help: ## List these targets
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | expand -t 16

install: .venv/installed ## Make the virtual environment

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --editable '.[dev]'
	$(BIN)/python -m compileall -q streams sketches
	touch $@

run: install ## Watch the feeds that FEEDS names
	$(BIN)/feedpulse watch "$(FEEDS)"

demo: install ## Watch synthetic feeds, with no network
	$(BIN)/feedpulse demo

test: install ## Run the tests; those that need a missing program are skipped
	$(BIN)/pytest

lint: install ## Check format, style and types
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy

dashboards: install ## Rebuild grafana/dashboards
	$(BIN)/python -m grafana

benchmarks: install ## Rerun every benchmark, or those that ONLY names
	$(BIN)/python -m benchmarks $(ONLY)

include deploy/services.mk

PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
PEERS ?= .venv/peers
EXAMPLES := examples/.venv/.installed examples/node_modules/.installed

.PHONY: demo test test-quick lab lint bench api sample examples

demo: $(INSTALLED)
	@$(BIN)/tide-lab demo

test: $(INSTALLED) $(EXAMPLES)
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadgroup

test-quick: $(INSTALLED)
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadgroup -m "not slow"

lab: $(INSTALLED)
	$(BIN)/jupyter lab

bench: $(INSTALLED) $(PEERS)/.installed
	$(BIN)/python -m tests.benchmarks.speed $(PEERS)/bin/python
	$(BIN)/python -m tests.benchmarks.grounding
	$(BIN)/python -m tests.benchmarks.masking
	$(BIN)/python -m tests.benchmarks.replay
	$(BIN)/python -m tests.benchmarks.simulation
	$(BIN)/python -m tests.benchmarks.real_judges
	$(BIN)/python -m tests.benchmarks.gate
	$(BIN)/python -m tests.benchmarks.dropped_rules
	$(BIN)/python -m tests.benchmarks.year
	$(BIN)/python -m tests.benchmarks.household_asks held-out

api: $(INSTALLED)
	$(BIN)/python docs/make_api.py > docs/api.md

sample: $(INSTALLED)
	$(BIN)/python docs/make_sample.py

examples: $(EXAMPLES)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode -c constraints.txt -e ".[dev]"
	@touch $@

examples/.venv/.installed: examples/requirements.txt | $(INSTALLED)
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python examples/.venv
	$(BIN)/uv pip sync --quiet --python examples/.venv/bin/python --compile-bytecode $<
	@touch $@

examples/node_modules/.installed: examples/package-lock.json
	cd examples && npm ci --silent --no-audit --no-fund
	@touch $@

$(PEERS)/.installed: tests/benchmarks/peers.txt
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/pip install --quiet -r $<
	@touch $@

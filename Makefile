# Needs Python 3.11 to 3.14, and no root. Everything is installed into .venv.
PYTHON ?= $(shell command -v python3.11 >/dev/null && python3.11 -V >/dev/null 2>&1 && echo python3.11 || echo python3)
PORT ?= 8000
BIN := .venv/bin
PINNED := --quiet --constraint constraints.txt
# uv is minutes quicker than pip, but does not read pip's settings, such as those for a mirror.
install = $(BIN)/uv pip install --python .venv $(PINNED) --editable $(1) || $(BIN)/pip install $(PINNED) --editable $(1)
PROCESSES ?= 2
SEED ?= 1
TESTS ?= -m "not slow and not thorough"
# The rules of the scorer and of the site, as far as a minute goes.
SCORER := causes check comparing formats in_memory metrics resampling submission_files
BENCHMARKS := acquisition consensus data_only debugging mlperf reported selection_reading selection_scoring
SITE := api leaderboards publishing quotas teams
QUICK := $(SCORER:%=scorer/test_%) $(BENCHMARKS:%=scorer/benchmarks/test_%) $(SITE:%=challenges/test_%) \
	scorer/prompting/test_prompting_scores worker/test_jobs

# uv compiles no bytecode. Without any, each process that is started would compile its imports again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo install install-models quick test test-thorough test-all faults benchmark lint docs constraints

demo: .venv/.installed
	@exec $(BIN)/datajoust demo --port $(PORT)

install: .venv/.installed

install-models: .venv/.installed-models

quick:
	$(MAKE) test TESTS='$(TESTS) $(QUICK:%=tests/unit/%.py)'

# Idle threads would otherwise spin, on a core that the other process needs.
test: export OMP_WAIT_POLICY := PASSIVE
test: export OPENBLAS_THREAD_TIMEOUT := 4
test: .venv/.installed-dev
	$(BIN)/pytest --numprocesses $(PROCESSES) --dist worksteal $(TESTS)

test-thorough:
	$(MAKE) test TESTS='-m "thorough and not slow"'

test-all:
	$(MAKE) test TESTS=

faults: .venv/.installed-dev
	TEST_NO_SKIPS=1 TEST_SEED=$(SEED) $(BIN)/pytest --capture no tests/end_to_end/faults -k "not short"

benchmark: .venv/.installed
	$(BIN)/python -m benchmarks.speed $(ARGS)

# mypy imports the settings, which would otherwise create a site in the user's data folder.
lint: export DATAJOUST_HOME := .venv/lint-home
lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.installed-dev
	$(BIN)/mkdocs build

constraints: .venv/.installed-dev
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file constraints.txt

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install $(PINNED) uv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/uv
	@echo "Installing Datajoust into .venv..."
	@$(call install,.)
	@touch $@

.venv/.installed-%: pyproject.toml constraints.txt | $(BIN)/uv
	@echo "Installing Datajoust and its $* extra into .venv..."
	@$(call install,".[$*]")
	@touch $@ .venv/.installed

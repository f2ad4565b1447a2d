# Each target does its own set-up, in .venv. All that it needs is Python 3.15 or newer.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check
# Deselect the tests that repeat the rows of `mlclass parity`
PARITY_ROWS := $(addprefix --deselect=tests/course/test_parity.py::test_, function[ driver[)

# Otherwise each process that a test starts would compile mlclass again
unexport PYTHONDONTWRITEBYTECODE

# glibc's allocator takes a quarter of Octave's time. These settings keep freed memory for reuse.
# They are for the tests only, since the benchmark must time Octave as users run it.
MALLOC_TUNABLES := glibc.malloc.tcache_count=2000:glibc.malloc.hugetlb=1
MALLOC_TUNABLES := $(MALLOC_TUNABLES):glibc.malloc.mmap_threshold=0x2000000
MALLOC_TUNABLES := $(MALLOC_TUNABLES):glibc.malloc.trim_threshold=0x10000000
test test-latest-octave: export GLIBC_TUNABLES := $(MALLOC_TUNABLES)

# A worker often waits for a child process, so there is one more than there are cores, up to four.
WORKER_COUNT = $(shell $(BIN)/python -c 'import os; print(min(os.process_cpu_count() + 1, 4))')
PYTEST = OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 $(BIN)/pytest --quiet \
	--numprocesses=$(WORKER_COUNT) --dist=worksteal
LATEST_OCTAVE := .venv/octave/bin/octave-cli

.PHONY: run test run-parity run-pytest test-latest-octave lint bench mutants bytecode octave

run: .venv/run-ready  ## The exercises, with their figures. ARGS="--data DIR" adds options.
	$(BIN)/mlclass run all $(ARGS)

test: .venv/test-ready bytecode octave  ## Every function against a live Octave, and all other tests.
	@$(MAKE) --no-print-directory --jobs=2 --keep-going run-parity run-pytest

# At low priority it uses the time that pytest's workers spend waiting. Its report is printed whole.
run-parity:
	@report=$$(nice $(BIN)/mlclass parity 2>&1); status=$$?; printf '\n%s\n' "$$report"; exit $$status

run-pytest:
	$(PYTEST) $(PARITY_ROWS) $(ARGS)

test-latest-octave: export OCTAVE_EXECUTABLE := $(abspath $(LATEST_OCTAVE))
test-latest-octave: .venv/test-ready bytecode $(LATEST_OCTAVE)  ## Parity, bridge and tracer on conda-forge's Octave.
	$(BIN)/mlclass parity
	$(PYTEST) tests/octave tests/parity tests/project tests/tracer $(ARGS)

lint: .venv/test-ready
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/test-ready octave
	$(BIN)/mlclass bench $(ARGS)

mutants: .venv/test-ready octave  ## Mutation testing.
	$(BIN)/python tests/tools/mutate.py $(ARGS)

# A worker may not write bytecode, and some modules are imported only by workers.
bytecode: .venv/run-ready
	@$(BIN)/python -m compileall -q src/mlclass $(addprefix src/mlclass/, common $(wildcard ex?))

octave: .venv/run-ready
	@sh tests/tools/install_octave.sh

$(LATEST_OCTAVE): | $(BIN)/pip
	micromamba create --yes --quiet --prefix "$(CURDIR)/.venv/octave" --override-channels -c conda-forge octave

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15) and \
		"mlclass needs Python 3.15 or newer. Name one, as in: make PYTHON=python3.15")'
	$(PYTHON) -m venv .venv

.venv/run-ready: pyproject.toml | $(BIN)/pip
	@echo "Installing mlclass into .venv"
	@$(INSTALL) --editable .
	@touch $@

.venv/test-ready: .venv/run-ready
	@echo "Installing the test tools into .venv"
	@$(INSTALL) --editable '.[dev]'
	@touch $@

# Each target installs what it needs: Debian packages, and a virtual environment in .venv.
PYTHON ?= python3
KERNELS ?= examples
OLD ?= HEAD~
NEW ?= HEAD
TIMINGS ?= ../shared/hardware
BIN := .venv/bin

.PHONY: demo test lint bench validate replay soak tables clean

demo: .venv/run-ready
	mkdir -p build
	$(BIN)/wavefit compile examples/tiled_gemm.ll -o build/tiled_gemm.hsaco --dynamic-lds 32768

test: lint
	@# Numba compiles the search here, so that the test processes do not each do it.
	$(BIN)/wavefit compile examples/tiled_gemm.ll -o - --effort fast --no-cache >/dev/null
	$(BIN)/pytest -n auto --dist worksteal -q

lint: .venv/dev-ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/dev-ready
	$(BIN)/python benchmarks/compare.py "$(KERNELS)" --plot build/bench.svg $(BENCH_FLAGS)

replay: .venv/run-ready
	$(BIN)/python benchmarks/replay.py "$(KERNELS)" "$(OLD)" "$(NEW)" $(REPLAY_FLAGS)

validate: .venv/dev-ready
	$(BIN)/python benchmarks/validate.py "$(TIMINGS)" --plot build/validate.svg

soak: .venv/run-ready
	$(BIN)/python benchmarks/soak.py --keep build/soak $(SOAK_FLAGS)

tables: .venv/run-ready
	.ci/install-packages llvm-22-dev clang-22
	$(BIN)/python tools/generate_tables.py

clean:
	rm -rf .venv build

$(BIN)/pip:
	$(PYTHON) -c 'import ensurepip' 2>/dev/null || .ci/install-packages python3 python3-venv
	$(PYTHON) -m venv .venv

.venv/run-ready: pyproject.toml | $(BIN)/pip
	.ci/install-packages llvm-22 lld-22
	$(BIN)/pip install --quiet --editable .
	$(BIN)/python -m compileall -q src
	touch $@

.venv/dev-ready: pyproject.toml .ci/packages | $(BIN)/pip
	.ci/install-packages $$(cat .ci/packages)
	$(BIN)/pip install --quiet --editable '.[dev]'
	$(BIN)/python -m compileall -q src
	touch $@ .venv/run-ready

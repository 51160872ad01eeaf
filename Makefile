PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo install test test-all lint bench models

demo: .venv/.installed
	$(BIN)/ascsim run scenarios/speculative_decode.toml --timeline out/timeline.png --html out/report.html

install: .venv/.installed

test: .venv/.test
	$(BIN)/pytest -q -n auto -m "not slow"

test-all: .venv/.test
	$(BIN)/pytest -q -n auto

lint: .venv/.test .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/clang-format --dry-run --Werror $$(find ascsim scenarios tests -name '*.h' -o -name '*.cpp')
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

bench: .venv/.test
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/layers.py
	$(BIN)/python benchmarks/cpp.py
	$(BIN)/python benchmarks/page.py costs

# Fits the shipped chip models again, then rewrites the figures that depend on them.
models: .venv/.test
	$(BIN)/ascsim calibrate models/measurements.jsonl --shipped --out models/fitted.toml
	$(BIN)/python benchmarks/accuracy.py

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	$(BIN)/python -m compileall -q ascsim
	touch $@

.venv/.test .venv/.lint: .venv/.%: .venv/.installed
	$(BIN)/pip install -q -e ".[$*]"
	touch $@

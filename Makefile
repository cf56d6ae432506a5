PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
KERNELS := $(shell find src -name '*.pyx' -o -name '*.pxd' -o -name '*.h')

.PHONY: demo test lint docs sanitize package arm bench clean

demo: $(VENV)/.built
	$(BIN)/python examples/demo.py

test: $(VENV)/.built $(VENV)/.group-test
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4

lint: $(VENV)/.built $(VENV)/.group-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(BIN):$$PATH" cython-lint $(filter-out %.h,$(KERNELS))
	$(BIN)/mypy

docs: $(VENV)/.built $(VENV)/.group-docs
	$(BIN)/python -m mkdocs build --strict

sanitize: $(VENV)/.built $(VENV)/.group-test $(VENV)/.group-build
	.ci/sanitize $(BIN)/python

package:
	.ci/package $(PYTHON) $(NUMPY)

arm: $(VENV)/.built $(VENV)/.group-test $(VENV)/.group-build
	.ci/arm $(BIN)/python

bench: $(VENV)/.built $(VENV)/.group-bench
	$(BIN)/python -m benchmarks $(BENCH)

clean:
	rm -rf $(VENV) build dist src/*.egg-info $$(find src -name '*.so')

$(VENV)/.created:
	$(PYTHON) -m venv $(VENV)
	$(PIP) "pip>=25.1"
	touch $@

$(VENV)/.built: $(VENV)/.created pyproject.toml setup.py $(KERNELS)
	$(PIP) --editable .
	touch $@

$(VENV)/.group-%: $(VENV)/.created pyproject.toml
	$(PIP) --group $*
	touch $@

VENV ?= .venv
BIN := $(VENV)/bin
# An environment keeps its Python until PYTHON names another.
PYTHON ?= $(shell test -x $(BIN)/python -a -e $(VENV)/pyvenv.cfg && echo $(BIN)/python || echo python3)
TORCH ?= cpu
TORCH_PIN := $(shell grep '^torch==' constraints.txt)
PIP := $(BIN)/python -m pip install --constraint constraints.txt

.PHONY: up test test-containers check bench pins another-python

up: $(VENV)/.all
	@exec $(BIN)/quartet up

# Each process may need 4 GB.
test: $(VENV)/.dev
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 $(ARGS)

test-containers: $(VENV)/.dev
	$(BIN)/python -m pytest -m containers tests/infra $(ARGS)

check: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.dev
	$(BIN)/python -m benchmarks $(ARGS)

# Keeps the pins that still fit. It resolves for macOS, where torch brings no CUDA packages.
pins:
	MACOSX_DEPLOYMENT_TARGET=14.0 $(BIN)/uv pip compile pyproject.toml --quiet --extra dev \
		--python-version 3.11.2 --python-platform aarch64-apple-darwin \
		--no-annotate --custom-compile-command 'make pins' --output-file constraints.txt

which_python = $(shell $(1) -c 'import sys; print(sys.base_prefix, sys.version)' 2>/dev/null)
ifneq ($(call which_python,$(PYTHON)),$(call which_python,$(BIN)/python))
$(VENV)/pyvenv.cfg: another-python
endif
$(VENV)/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(None if (3, 11, 2) <= sys.version_info < (3, 15) else "Set PYTHON to a Python from 3.11.2 to 3.14.")'
	$(PYTHON) -m venv $(if $(wildcard $@),--clear) $(VENV) || { rm -f $@; exit 1; }

# On Linux the default torch is a CUDA build of several GB, which TORCH=cuda asks for. Otherwise
# take the CPU build from pip's own sources or, through uv, from PyTorch's; failing both, the default.
$(VENV)/.torch: $(VENV)/pyvenv.cfg constraints.txt
ifeq ($(shell uname)-$(TORCH),Linux-cpu)
	-$(PIP) --quiet --no-deps $(TORCH_PIN)+cpu 2>/dev/null || \
		{ $(PIP) --quiet uv && $(BIN)/uv pip install --python $(BIN)/python --no-deps --torch-backend cpu $(TORCH_PIN); }
endif
	@touch $@

# A stamp for each extra, written last, so that an interrupted install is taken up again.
$(VENV)/.all $(VENV)/.dev: $(VENV)/.%: $(VENV)/.torch pyproject.toml
	$(PIP) --editable '.[$*]'
	@touch $@ $(VENV)/.all

PYTHON ?= python3
VENV ?= .venv
TORCH ?= cpu
TORCH_PIN := $(shell grep '^torch==' constraints.txt)
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --constraint constraints.txt

.PHONY: up test check bench

up: $(VENV)/.all
	@exec $(BIN)/quartet up

test: $(VENV)/.dev
	$(BIN)/python -m pytest $(ARGS)

check: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.dev
	$(BIN)/python -m benchmarks $(ARGS)

# On Linux the default torch is a CUDA build of several GB, which TORCH=cuda asks for. Otherwise
# take the CPU build from pip's own sources or, through uv, from PyTorch's; failing both, the default.
$(VENV)/.torch: constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(None if sys.version_info >= (3, 11) else "Set PYTHON to Python 3.11 or newer.")'
	$(PYTHON) -m venv $(VENV)
ifeq ($(shell uname)-$(TORCH),Linux-cpu)
	-$(PIP) --quiet --no-deps $(TORCH_PIN)+cpu 2>/dev/null || \
		{ $(PIP) --quiet uv && $(BIN)/uv pip install --python $(BIN)/python --no-deps --torch-backend cpu $(TORCH_PIN); }
endif
	@touch $@

# A stamp for each extra, written last, so that an interrupted install is taken up again.
$(VENV)/.all $(VENV)/.dev: $(VENV)/.%: $(VENV)/.torch pyproject.toml
	$(PIP) --editable '.[$*]'
	@touch $@ $(VENV)/.all

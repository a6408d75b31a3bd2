PYTHON ?= python3
BIN := .venv/bin
LOWEST ?= build/lowest

.PHONY: lab class test lowest study site notebooks benchmark downloads browser

lab: .venv/installed
	$(BIN)/jupyter lab notebooks/00_start_here.ipynb --ServerApp.root_dir=. $(if $(filter 0,$(shell id -u)),--allow-root)

# All that a lab with no network needs.
class: .venv/installed
	$(BIN)/untrained data trec sms snli minilm

test: .venv/installed-dev browser
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist worksteal

# The tests, or those in TESTS, at the lowest versions that pyproject.toml accepts. pip cannot choose those.
# Old libraries are allowed to use what their newer dependencies deprecate.
lowest: | $(LOWEST)/bin/uv
	$(LOWEST)/bin/uv pip install --python $(LOWEST) --resolution lowest-direct $(if $(filter 1,$(CPU)),--torch-backend cpu) -e ".[dev]"
	OMP_NUM_THREADS=1 $(LOWEST)/bin/pytest -W ignore::DeprecationWarning $(TESTS)

$(LOWEST)/bin/uv:
	$(PYTHON) -m venv $(LOWEST)
	$(LOWEST)/bin/pip install uv

study: .venv/installed
	$(BIN)/python -m tools.notebooks

site: .venv/installed
	$(BIN)/untrained site build/site --force

# Renew the outputs that are saved in the notebooks.
notebooks: .venv/installed
	$(BIN)/python -m tools.notebooks --save

benchmark: .venv/installed-dev browser
	$(BIN)/python -m tools.benchmark

# Try the publishers' real addresses. With CNN/Daily Mail, that is about 1 GB.
downloads: .venv/installed-dev
	$(BIN)/pytest -m downloads

$(BIN)/pip:
	@$(PYTHON) tools/supported.py
	$(PYTHON) -m venv .venv

# CPU=1 spares a Linux machine with no GPU the CUDA build of torch, which is several gigabytes.
# Its dependencies come from PyPI with the rest: an older pip refuses the copies on PyTorch's index.
.venv/installed: requirements.txt pyproject.toml | $(BIN)/pip
ifeq ($(CPU),1)
	$(BIN)/pip install --no-deps $$(grep '^torch==' requirements.txt) --index-url https://download.pytorch.org/whl/cpu
endif
	$(BIN)/pip install -r requirements.txt
	touch $@

.venv/installed-dev: requirements-dev.txt .venv/installed
	$(BIN)/pip install -r requirements-dev.txt
	touch $@

# A Chromium that is already here, else the system's package (as root), else Playwright's own.
browser: .venv/installed-dev
	@test -n "$$CHROMIUM" || command -v chromium || command -v google-chrome \
		|| { test "$$(id -u)" = 0 && apt-get update -qq && apt-get install -qq -y chromium; } \
		|| $(BIN)/playwright install chromium

# Not 3.15, for which orjson has no wheel: pip would need Rust to build it.
PYTHON ?= $(or $(shell command -v python$$(cat .python-version)),python3)
VENV := .venv/bin/python

.PHONY: run test check benchmark

run: .venv/requirements.installed
	@exec $(VENV) manage.py up $(ARGS)

test: .venv/requirements-dev.installed
	$(VENV) -m pytest --numprocesses 3 --dist loadgroup --no-loadscope-reorder $(ARGS)

check: .venv/requirements-dev.installed
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports

benchmark: .venv/requirements-dev.installed
	$(VENV) -m benchmarks $(ARGS)

.venv/bin/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 14) or sys.exit("Runyard needs Python 3.14 or later. Name one: make PYTHON=/path/to/python")'
	$(PYTHON) -m venv .venv

.venv/%.installed: %.txt requirements.txt | .venv/bin/pip
	@echo "Installing packages into .venv. The first time, this takes a minute."
	@$(VENV) -m pip install --quiet --disable-pip-version-check -r $<
	@touch $@

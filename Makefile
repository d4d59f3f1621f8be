PYTHON ?= python3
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
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Runyard needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/%.installed: %.txt requirements.txt | .venv/bin/pip
	@echo "Installing packages into .venv. The first time, this takes a minute."
	@$(VENV) -m pip install --quiet --disable-pip-version-check -r $<
	@touch $@

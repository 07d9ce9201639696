PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable
OLDEST_INSTALL := $(BIN)/uv pip install --quiet --python .venv/oldest
PYTEST := $(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder

# The tests start many processes, and without cached bytecode each would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run demo install test test-slow test-oldest test-typescript lint openapi

run: .venv/analysis.stamp
	$(BIN)/saucepan serve $(ARGS)

demo: .venv/run.stamp
	$(BIN)/saucepan demo $(ARGS)

install: .venv/all.stamp

test: .venv/test.stamp
	$(PYTEST) -m "not slow" $(ARGS)

test-slow: .venv/test.stamp
	$(PYTEST) -m slow $(ARGS)

# The oldest version of each dependency that pyproject.toml allows, with tests that use them all.
test-oldest: .venv/lint.stamp
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv/oldest
	$(OLDEST_INSTALL) --resolution lowest-direct --editable '.[all]'
	$(OLDEST_INSTALL) --constraint constraints.txt hypothesis pytest pyyaml standardwebhooks
	.venv/oldest/bin/pytest -p no:cacheprovider $(ARGS) tests/project/test_dependencies.py tests/server

test-typescript: .venv/test.stamp
	cd clients/typescript && npm ci --no-audit --no-fund && npm run lint && npm test

lint: .venv/lint.stamp .venv/test.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

openapi: .venv/test.stamp
	$(BIN)/python -c 'import yaml; from saucepan.server import app, config; \
	  yaml.safe_dump(app.create_app(config.Config.model_construct()).openapi(), \
	  open("openapi.yaml", "w", encoding="utf-8"), sort_keys=False, allow_unicode=True, width=110)'

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Saucepan needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/run.stamp: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing Saucepan into .venv"
	@$(INSTALL) .
	@touch $@

.venv/%.stamp: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing Saucepan and the extra '$*' into .venv"
	@$(INSTALL) '.[$*]'
	@touch $@

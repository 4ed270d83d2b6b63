PYTHON ?= python3
BIN := .venv/bin
READY := .venv/installed

.PHONY: study test lint papers verify bench lock

study: $(READY)  ## Run the demo, or another study: make study STUDY=osnn
	@$(BIN)/driftstudy run $(STUDY)

test: lint  ## Lint, type-check and test
	$(BIN)/pytest -n 2 --dist worksteal

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/lint-imports
	$(BIN)/mypy

$(READY): requirements.lock pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --require-hashes -r requirements.lock
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@

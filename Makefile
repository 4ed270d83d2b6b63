PYTHON ?= python3
BIN := .venv/bin
READY := .venv/installed

.PHONY: study test lint papers verify bench lock

study: $(READY)  ## Run the demo, or another study: make study STUDY=osnn
	@$(BIN)/driftstudy run $(STUDY)

test: lint  ## Lint, type-check and test
	$(BIN)/pytest -n 2 --dist loadfile

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/lint-imports
	$(BIN)/mypy

papers: $(READY)  ## Rebuild both papers from the archived scores
	@$(BIN)/driftstudy run osnn --quiet all --config from_archive=true & osnn=$$!; \
	$(BIN)/driftstudy run level-iw --quiet all --config from_archive=true; status=$$?; wait $$osnn && exit $$status

verify: $(READY)  ## Rerun a random sample of both papers' archived scores
	$(BIN)/driftstudy verify osnn
	$(BIN)/driftstudy verify level-iw

bench:  ## Time each learner beside its peers; needs Java. CapyMOA needs an older pandas, so it gets its own environment.
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip install --quiet --editable '.[bench,moa]'
	set -e; for name in against_moa speed adapters growth drift reading; do .venv-bench/bin/python benchmarks/$$name.py; done

lock: $(READY)  ## After a change to the dependencies; needs uv
	uv pip compile --quiet pyproject.toml --extra river --extra slurm --extra dev --universal --generate-hashes \
		--python-version 3.11 --custom-compile-command "make lock" -o requirements.lock
	$(MAKE) $(READY)
	$(BIN)/python scripts/conda_environment.py > envs/driftstudy.yaml

$(READY): requirements.lock pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --require-hashes -r requirements.lock
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@

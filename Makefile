CONDA ?= $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))))
BIN := .conda/bin

.PHONY: env demo lint quick test exhaustive

env: .conda/.installed

.conda/.created: environment.yml
	@test -n "$(CONDA)" || { echo "Put micromamba, mamba or conda on the path first." >&2; exit 1; }
	rm -rf .conda
	$(CONDA) env create --yes --quiet --prefix "$(CURDIR)/.conda" --file environment.yml
	touch $@

.conda/.installed: .conda/.created pyproject.toml
	$(BIN)/python -m pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@

demo: env
	$(BIN)/python examples/diabetes.py

lint: env
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/python .ci/check_imports.py
	$(BIN)/mypy

quick: lint
	$(BIN)/python -m pytest tests/gam/test_families.py tests/gam/test_terms.py tests/storage tests/data

# Two processes, because a test leaves a core idle whenever it waits for its one worker.
test: lint
	$(BIN)/python -m pytest --numprocesses 2 --dist worksteal -m "not exhaustive"

exhaustive: lint
	$(BIN)/python -m pytest --numprocesses 2 --dist worksteal

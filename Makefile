PYTHON ?= python3
VENV ?= .venv
RANKS ?= 4

BIN = $(VENV)/bin

.PHONY: run test lint slurm

run: $(VENV)/has-mpich
	$(BIN)/mpirun -n $(RANKS) $(BIN)/python -m parge

test: $(VENV)/has-mpich $(VENV)/has-test
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile

lint: $(VENV)/has-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# The ready scripts, after a change to their template.
slurm: $(VENV)/has-mpich
	$(BIN)/python -c "import pathlib, parge.slurm; \
	[pathlib.Path('slurm', name).write_text(batch.script()) for name, batch in parge.slurm.READY.items()]"

$(VENV)/has-%: setup.cfg | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

.NOTPARALLEL:

# Other names for the words of run.py, which needs no make. `python run.py --help` explains them.
PYTHON ?= python3
TASKS := test answers coverage test-live bench dev lint docs docs-check

.PHONY: run $(TASKS)

run:
	@$(PYTHON) run.py

$(TASKS):
	@$(PYTHON) run.py $@

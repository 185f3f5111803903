# Other names for the words of run.py, which needs no make. `python run.py --help` explains them.
PYTHON ?= python3
TASK = @$(PYTHON) run.py $@

.PHONY: run test evidence answers coverage browser test-live bench bench-local bench-site dev lint docs docs-check serve

run: ; @$(PYTHON) run.py
test: ; $(TASK)
answers: ; $(TASK)
coverage: ; $(TASK)
browser: ; $(TASK)
test-live: ; $(TASK)
bench: ; $(TASK)
bench-local: ; $(TASK)
evidence: ; $(TASK)
bench-site: ; $(TASK)
serve: ; $(TASK)
dev: ; $(TASK)
lint: ; $(TASK)
docs: ; $(TASK)
docs-check: ; $(TASK)

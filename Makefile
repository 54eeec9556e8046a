# make             set up, run the chapters that have changed, and build the site in _build/html/
# make test        set up, then ruff, mypy and pytest (which opens the built site in a browser)
# make quick       the linters, and two cases of each test that needs no site, browser or model
# The other targets are described in book/manual/building.md.

PYTHON ?= python3
COLAB_PYTHON ?= 3.13
SEED ?= 0
BIN := .venv/bin
READY := .venv/ready
VENDOR := _build/static/vendor/charts.js
WEB_LAB := _build/static/lab/facts.js
SOURCES := _build/fingerprint
SITE := _build/html/.built
PDF := _build/html/fairly-certain.pdf
COLAB := _build/colab
# Setting and marking assignments gets a small environment with no torch, unless the whole one is
# there already or the assignment runs a model.
RUNS_A_MODEL := $(shell grep -ls 'needs="models"' book/course/graded/$(ASSIGNMENT)_*.py)
CLASS := $(if $(wildcard $(READY))$(RUNS_A_MODEL),.venv,_build/class)
# Before a command that uses the network.
LIMITED := $(BIN)/python tools/deadline.py
NEW_ENOUGH := $(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
	{ echo "Python 3.11 or later is needed. Name one: make PYTHON=python3.12" >&2; exit 1; }
export PYTHONUTF8 := 1
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: book site chapters scripts test pytest quick lint browser servers ollama notebooks lab serve wheel course marks offline colab record coverage bench clean

book: notebooks site

site: $(PDF)

chapters: $(READY) $(VENDOR) $(WEB_LAB)
	$(BIN)/python -m tools.chapters

# This file changes only when something that the site is made from has changed.
$(SOURCES): chapters
	TQDM_DISABLE=1 $(BIN)/python -m tools.model_pages models
	$(BIN)/python -m tools.fingerprint $@

# The kits are made while Sphinx, which uses one core, writes the pages.
$(SITE): $(SOURCES)
	$(BIN)/python -m tools.course _build/handouts --site _build/html & kits=$$!; \
		$(BIN)/jupyter-book build . --all --warningiserror --keep-going; built=$$?; \
		wait $$kits && test $$built = 0
	$(BIN)/python tools/slides.py _build/html
	touch $@

# With no Chromium this writes nothing, and so is tried again the next time.
$(PDF): $(SITE)
	$(BIN)/python -m tools.pdf $@

# The linters take whatever time the build and the tests leave idle.
test: browser
	nice $(MAKE) lint & linting=$$!; \
	$(MAKE) --jobs 2 servers site && $(MAKE) pytest; tested=$$?; \
	wait $$linting || { echo "A linter failed. To see why: make lint" >&2; exit 1; }; \
	exit $$tested

pytest:
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder --durations 20

quick: $(READY)
	nice $(MAKE) lint & linting=$$!; \
	OMP_NUM_THREADS=1 $(BIN)/pytest --quiet --numprocesses 2 --dist worksteal --few \
		-m "not site and not model"; \
	tested=$$?; wait $$linting && test $$tested = 0

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python tools/notebooks.py --check

browser: $(READY)
	sh tools/install_browser.sh $(BIN)/python

servers ollama: $(READY)
	sh tools/install_servers.sh $(BIN)/python

notebooks: $(READY)
	$(BIN)/python tools/notebooks.py

lab: notebooks
	$(BIN)/jupyter lab notebooks

serve:
	$(PYTHON) -m http.server --bind 127.0.0.1 --directory _build/html 8000

wheel: $(READY)
	$(BIN)/python -m tools.edition dist

course: $(CLASS)/ready
	$(CLASS)/bin/python -m tools.course _build/course --seed $(SEED)

marks: $(CLASS)/ready
	$(CLASS)/bin/python -m tools.marking $(ASSIGNMENT) "$(or $(FOLDER),submissions)" --seed $(SEED) $(ARGS)

offline: book

colab: $(COLAB)/ready browser
	$(BIN)/python -m tools.colab $(COLAB)/bin/python $(CHAPTERS)
	UCERF_JUPYTER=$(abspath $(COLAB))/bin/python $(BIN)/pytest tests/widgets/test_jupyterlab.py

record: servers
	set -f; $(BIN)/python -m tools.record $(RUNS)

coverage: $(READY)
	$(BIN)/python benchmarks/interval_coverage.py
	$(BIN)/python -m benchmarks.bias_coverage
	$(BIN)/python -m benchmarks.planted
	$(BIN)/python -m benchmarks.names
	$(BIN)/python -m benchmarks.abstaining

bench: $(READY)
	$(LIMITED) $(BIN)/python -m pip install --quiet -r benchmarks/requirements.txt
	@# The harness downgrades chardet, for a library that the benchmark does not use.
	$(LIMITED) $(BIN)/python -m pip install --quiet --no-warn-conflicts -r requirements.txt
	$(BIN)/python -m benchmarks.$(or $(BENCH),speed) $(ARGS)

clean:
	rm -rf _build models/*.md

$(READY): requirements.txt pyproject.toml
	@$(NEW_ENOUGH)
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	sh tools/install_torch.sh $(BIN)/python
	$(LIMITED) $(BIN)/python -m pip install --quiet -r requirements.txt -e .
	@# With this checker of addresses, which nothing here uses, importing Altair takes 3 s longer.
	$(BIN)/python -m pip uninstall --quiet --yes rfc3987-syntax
	touch $@

_build/class/ready: requirements.txt pyproject.toml
	@$(NEW_ENOUGH)
	$(PYTHON) -m venv $(@D)
	$(PYTHON) tools/deadline.py $(@D)/bin/python -m pip install --quiet -c requirements.txt -e ".[course]"
	touch $@

scripts: $(VENDOR)

$(VENDOR): tools/vendor.py
	$(PYTHON) -m tools.vendor $(@D)

$(WEB_LAB): tools/web_lab.py book/ucerf_book/recorded.py data/starter.csv $(wildcard data/languages/* \
		data/runs data/runs/* data/runs/*/starter/*/* ucerf_minimal/*.py ucerf_minimal/*/*.py \
		ucerf_minimal/documents/templates/*) | $(READY)
	$(BIN)/python -m tools.web_lab $(@D)

$(COLAB)/ready: tools/colab.txt | $(READY)
	$(LIMITED) $(BIN)/python -m pip install --quiet uv
	$(LIMITED) $(BIN)/uv venv --quiet --clear --python $(COLAB_PYTHON) $(COLAB)
	$(LIMITED) $(BIN)/uv pip install --quiet --python $(COLAB)/bin/python -r tools/colab.txt
	touch $@

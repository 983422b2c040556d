# `make e2e` runs the main job and `make test` everything else that CI runs. Each sets up all that it needs.
# docs/development.md lists the targets.

SHELL := bash
PYTHON ?= python3
VENV := $(CURDIR)/.venv
TOOLS := $(CURDIR)/.tools
OUT := spot-chaos-out

export PATH := $(VENV)/bin:$(PATH):$(TOOLS)/programs/bin

# Empty where a Docker engine answers; otherwise the offline lab, in whose network every cluster command runs.
LAB := $(if $(or $(filter 1,$(OFFLINE)),$(shell docker info >/dev/null 2>&1 || echo none)),$(CURDIR)/clusters/offline/lab)
# The tests' clusters are listed apart from the user's, so that neither reuses or removes the other's.
RUN := $(if $(LAB),$(LAB) run) env XDG_CACHE_HOME=$(TOOLS)/cache
IMAGES := $(MAKE) --no-print-directory --silent --directory workloads LAB=$(LAB)

.PHONY: e2e test lint unit cluster-tests slow-tests coverage servers protocol-servers soak bench incident engine images installs down

e2e: $(VENV)/installed engine
	$(IMAGES) gateway
	$(RUN) pytest tests/e2e/test_gateway.py $(if $(WINDOW),--spot-window $(WINDOW))

test: lint unit cluster-tests

lint: $(VENV)/dev-installed
	ruff check .
	ruff format --check .
	mypy
	lint-imports --no-cache

unit: $(VENV)/dev-installed $(TOOLS)/programs-installed
	pytest tests/unit $(PYTEST_FLAGS)

cluster-tests: images installs $(TOOLS)/programs-installed
	$(IMAGES) test
	$(RUN) scripts/cluster-tests "not slow" $(PYTEST_FLAGS)

slow-tests: images installs $(TOOLS)/programs-installed
	$(IMAGES) traefik
	$(MAKE) --no-print-directory --silent --directory workloads/queues LAB=$(LAB)
	$(RUN) scripts/cluster-tests slow $(PYTEST_FLAGS)

coverage: export PYTHONPATH := $(CURDIR)/tests/coverage_plugin
coverage: $(VENV)/dev-installed
	coverage erase
	$(MAKE) unit cluster-tests slow-tests PYTEST_FLAGS="--cov --cov-append --cov-report="
	coverage report --skip-covered --fail-under 90

servers: images
	$(MAKE) --no-print-directory --silent --directory workloads/servers LAB=$(LAB)
	$(RUN) spot-chaos up --jobs 3 >/dev/null
	$(RUN) python bench/servers.py --jobs 3; status=$$?; $(RUN) spot-chaos down; exit $$status

protocol-servers: $(VENV)/dev-installed engine
	$(MAKE) --no-print-directory --silent --directory workloads/protocols LAB=$(LAB)
	$(RUN) spot-chaos up --jobs 3 >/dev/null
	$(RUN) python bench/servers.py --protocols --jobs 3; status=$$?; $(RUN) spot-chaos down; exit $$status

soak: images
	$(RUN) python bench/soak.py --out $(OUT)/soak

bench: images
	python -m compileall -q chaos # as pip does for users
	python bench/startup.py
	python bench/load.py
	python bench/measure.py
	python bench/judge.py
	python bench/budget.py
	$(RUN) python bench/overhead.py
	$(RUN) python bench/side_by_side.py
	$(RUN) python bench/few_cores.py
	$(RUN) python bench/fleet.py

incident: $(VENV)/installed engine
	$(IMAGES) gateway
	$(RUN) python bench/incident.py --out $(OUT)/incident $(if $(SIZE),--size $(SIZE))

down: $(VENV)/installed
	$(if $(LAB),$(LAB) down; rm -rf $(TOOLS)/cache/spot-chaos/clusters,$(RUN) spot-chaos down)

images: $(VENV)/dev-installed engine
	$(IMAGES) images

engine:
	scripts/install java
	$(if $(LAB),scripts/install lab && $(LAB) up)

# The package as users get it, each time in an environment with nothing else.
installs: $(VENV)/dev-installed
	rm -rf $(TOOLS)/dist
	uv build --quiet --wheel --out-dir $(TOOLS)/dist
	uv venv --quiet --clear --python $(VENV)/bin/python $(TOOLS)/from-wheel
	uv pip install --quiet --python $(TOOLS)/from-wheel $(TOOLS)/dist/*.whl
	uv venv --quiet --clear --python $(VENV)/bin/python $(TOOLS)/from-git
	uv pip install --quiet --python $(TOOLS)/from-git git+file://$(CURDIR)

$(VENV)/installed: pyproject.toml
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15) and "Install Python 3.15 or later, and name it in PYTHON.")'
	test -x $(VENV)/bin/pip || $(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet 'pip>=25.1'
	$(VENV)/bin/pip install --quiet --editable .
	touch $@

$(VENV)/dev-installed: $(VENV)/installed
	$(VENV)/bin/pip install --quiet --group dev
	touch $@

$(TOOLS)/programs-installed: scripts/install
	scripts/install test-programs $(TOOLS)/programs
	mkdir -p $(TOOLS) && touch $@

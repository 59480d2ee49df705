# Every target sets up .venv first, so a fresh clone needs only Python 3.11+ and make.
PYTHON ?= $(shell for p in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$p -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$p && break; done)
BIN := .venv/bin
NEWEST_PYTHON ?= python3.15
# What test-newest and test-lowest pass to pytest. CI names a quick part.
TESTS ?= -m "not slow"
# Tests spend half their time waiting for other processes, so each core takes two.
PARALLEL := -q --dist worksteal --maxprocesses 16 -n $(shell echo $$((2 * $$(getconf _NPROCESSORS_ONLN))))

.PHONY: demo test test-slow test-newest test-lowest lint interop github agents rival bench stress reference screenshots clean

demo: .venv/.run
	$(BIN)/nexus-tui --demo

test: .venv/.dev
	$(BIN)/pytest $(PARALLEL) -m "not slow"

# Comparisons with the upstream programs, real projects' files, kills at every step, and long stories.
test-slow: .venv/.dev
	$(BIN)/pytest $(PARALLEL) -m slow

# The newest Python with the newest dependencies.
test-newest: .venv/.dev
	$(BIN)/uv venv -q --clear --python $(NEWEST_PYTHON) .venv-newest
	$(BIN)/uv pip install -q --compile-bytecode --python .venv-newest -e '.[test]'
	@.venv-newest/bin/python -m compileall -q nexus_tui
	.venv-newest/bin/pytest $(PARALLEL) $(TESTS)

# The lowest version of each dependency that pyproject.toml admits. The test tools are not lowered.
test-lowest: .venv/.dev
	$(BIN)/uv venv -q --clear --python $(BIN)/python .venv-lowest
	$(BIN)/uv pip install -q --python .venv-lowest --resolution lowest-direct -e '.[anthropic]'
	$(BIN)/uv pip install -q --compile-bytecode --python .venv-lowest -e '.[test]'
	.venv-lowest/bin/pytest $(PARALLEL) $(TESTS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The upstream programs that tests/interop runs. Needs Node 20 or later.
interop: .interop/.done

# The real `gh`, and GitHub's schemas for the stand-in that it talks to. Needs micromamba and npm.
github: .interop/gh/.done .interop/github/.done

# The real agents (over 1 GB), against a scripted model and cut off from every other host. Needs Linux.
agents: .venv/.dev .interop/agents/.done
	unshare -rn sh -c 'ip link set lo up && $(BIN)/pytest -q tests/agents'

# The program that one benchmark compares the Specs view with.
rival: interop
	$(PYTHON) -m venv .interop/rival
	.interop/rival/bin/python -m pip install -q openspec-ui==0.5.0

bench: .venv/.dev
	$(BIN)/python -m tests.benchmarks

stress: .venv/.dev
	$(BIN)/python -m tests.stress
	$(BIN)/python -m tests.stress_graph
	NEXUS_TUI_EXAMPLES=60 $(BIN)/pytest -q tests/core/work/checkouts/test_sloppy_agents.py
	NEXUS_TUI_SEEDS=40 $(BIN)/pytest -q tests/core/work/landing/test_ahead_property.py

reference: .venv/.dev
	$(BIN)/python -m tests.reference

screenshots: .venv/.dev
	$(BIN)/python -m tests.screenshots

clean:
	rm -rf .venv .venv-* .interop dist

$(BIN)/python:
	@test -n "$(PYTHON)" || { echo "nexus-tui needs Python 3.11 or later" >&2; exit 1; }
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

.venv/.run: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	@$(BIN)/python -m compileall -q nexus_tui
	@touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e '.[dev]'
	@$(BIN)/python -m compileall -q nexus_tui
	@touch $@ .venv/.run

.interop/.done: tests/interop/package.json
	mkdir -p .interop
	cp $< .interop/
	cd .interop && npm install --silent --no-package-lock --no-audit --no-fund --ignore-scripts
	@touch $@

.interop/agents/.done: tests/agents/package.json
	mkdir -p $(@D)
	cp $< $(@D)
	cd $(@D) && npm install --silent --no-package-lock --no-audit --no-fund
	@touch $@

.interop/gh/.done:
	micromamba create -q -y -p "$(abspath $(@D))" -c conda-forge gh
	@touch $@

# Installed whole, these two packages would take 400 MB.
.interop/github/.done:
	mkdir -p $(@D)
	cd $(@D) && npm pack --silent @octokit/openapi@24.0.0 @octokit/graphql-schema@16.0.0 >/dev/null \
		&& tar xzf octokit-openapi-*.tgz --strip-components=2 package/generated/api.github.com.json \
		&& tar xzf octokit-graphql-schema-*.tgz --strip-components=1 package/schema.json && rm *.tgz
	@touch $@

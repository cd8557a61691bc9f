# A thin layer over CMake. `make help` lists the targets.

# Debian's pytest is installed for Debian's Python, whatever else is first on the path.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)
CMAKE_FLAGS ?=
PREFIX ?= $(HOME)/.local
OMPSCOPE = build/bin/ompscope

.PHONY: all demo test sanitized-build sanitize lint fuzz bench conformance toolchains install package deb tarball clean help

all: ## build build/bin/ompscope
	@cmake -S . -B build -G Ninja --log-level=WARNING $(CMAKE_FLAGS) >/dev/null
	@cmake --build build

demo: ## install what is missing, build, and profile an example with three flaws
	@scripts/install-packages build
	@$(MAKE) --no-print-directory all
	@mkdir -p build/demo
	$(CC) -O2 -g -fopenmp examples/survey.c -o build/demo/survey
	$(OMPSCOPE) record --force -o build/demo/survey.ompscope -- build/demo/survey
	$(OMPSCOPE) html -o build/demo/survey.html build/demo/survey.ompscope

test: ## install what is missing, build, and run all tests
	@scripts/install-packages build test
	@scripts/install-packages newer || echo "Without LLVM 19, the tests that need it are skipped."
	@$(MAKE) --no-print-directory all CMAKE_FLAGS="$(CMAKE_FLAGS) -DOMPSCOPE_TESTS=ON"
	cd build && ctest --output-on-failure -j2
	$(PYTHON) -m pytest -q tests/runs -m "not exclusive" -n 2 --dist loadfile
	TEST_SANITIZED= $(PYTHON) -m pytest -q tests/runs -m exclusive
	@$(MAKE) --no-print-directory node_modules
	npm test

sanitized-build:
	@scripts/install-packages build test sanitize
	@CC=clang cmake -S . -B build-sanitize -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Debug \
		-DOMPSCOPE_TESTS=ON -DOMPSCOPE_SANITIZE=ON >/dev/null
	@cmake --build build-sanitize

sanitize: sanitized-build ## build with ASan and UBSan, and run the unit tests
	cd build-sanitize && ctest --output-on-failure -j2

lint: ## check the format and run the linters
	@scripts/install-packages build test lint
	@cmake -S . -B build -G Ninja --log-level=WARNING -DOMPSCOPE_TESTS=ON >/dev/null
	@$(MAKE) --no-print-directory node_modules
	scripts/lint

fuzz: sanitized-build ## fuzz the parsers with libFuzzer, for FUZZ_SECONDS each
	tests/fuzz/run $(FUZZ_SECONDS)

bench: ## measure the cost of profiling; BENCH names some of the suites
	@scripts/install-packages build test bench
	@$(MAKE) --no-print-directory all
	@$(MAKE) --no-print-directory node_modules
	$(PYTHON) bench/run.py $(BENCH)

conformance: ## run libgomp's own test suite under ompscope
	@scripts/install-packages build conformance
	@$(MAKE) --no-print-directory all
	$(PYTHON) tests/conformance/run.py

toolchains: ## run the whole-run tests on the newest GCC, Clang and flang; TESTS names some of them
	@scripts/install-packages build test newer toolchains
	@$(MAKE) --no-print-directory all
	PYTHON=$(PYTHON) tests/toolchains/run $(TESTS)

install: all ## install into PREFIX (~/.local unless given)
	cmake --install build --prefix "$(PREFIX)"

package: deb tarball ## build both of the following in build/package

deb: ## build a package for Debian and Ubuntu
	@scripts/install-packages build package
	@$(MAKE) --no-print-directory all
	cpack --config build/CPackConfig.cmake

tarball: ## build a tarball for clusters; for glibc 2.28 if there is micromamba
	@scripts/install-packages build
	scripts/make-tarball $(CMAKE_FLAGS)

node_modules: package-lock.json
	npm ci --no-audit --no-fund
	@touch $@

clean: ## remove everything that was built
	rm -rf build build-sanitize

help: ## list the targets
	@sed -n 's/^\([a-z]*\):.*## /\1:/p' Makefile | awk -F: '{printf "%-12s %s\n", $$1, $$2}'

# `make demo` and `make test` do all the set-up on a fresh clone, in .venv.
PYTHON ?= python3
PYTEST_FLAGS ?= -n auto --dist worksteal
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --no-compile

# The tests start hundreds of interpreters, each of which would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

# With a GPU and no CUDA toolkit, NVIDIA's wheels for the driver's version stand in for one.
DRIVER = $(shell nvidia-smi 2>/dev/null | sed -nE 's/.*CUDA[A-Z ]* Version *: *([0-9]+).*/\1/p')
TOOLKIT = $(wildcard $(or $(CUDA_HOME),$(CUDA_PATH),/usr/local/cuda)/lib64/libnvrtc.so* \
	$(CONDA_PREFIX)/lib/libnvrtc.so*)
# CUDA 13 dropped the cards before Turing, though their drivers claim it.
OLD_CARD = $(shell nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | \
	grep -E '^([56]\.|7\.[02])')
MAJOR = $(if $(OLD_CARD)$(filter 12,$(DRIVER)),12,13)
USABLE = $(if $(OLD_CARD),$(filter %.so.12,$(TOOLKIT)),$(TOOLKIT))
CUDA_EXTRA = $(if $(USABLE),,$(if $(DRIVER),[cuda$(MAJOR)]))

SOURCES = $(shell find csrc kernels templates)
C_FILES = $(shell find .ci csrc kernels templates tests -name '*.[ch]' -o -name '*.cu' -o -name '*.cuh')
C_FLAGS = -std=c11 -D_GNU_SOURCE -Wall -Wextra -Icsrc -I. $(shell $(BIN)/python -c \
	"import numpy, sysconfig; print('-isystem', numpy.get_include(), '-isystem', sysconfig.get_path('include'))")

.PHONY: demo quick test sanitize sanitize-gpu lint format clean

demo: .venv/built
	$(BIN)/python -m cgpuarray demo

# Each core has a process of tests, so NumPy needs no threads of its own.
quick test: export OPENBLAS_NUM_THREADS ?= 1
quick test: export OMP_NUM_THREADS ?= 1

quick: .venv/built .venv/extra-test
	$(BIN)/python -m pytest $(PYTEST_FLAGS) @tests/quick.txt

test: .venv/built .venv/extra-test
	$(BIN)/python -m pytest $(PYTEST_FLAGS)

# A short run, or the tests that TESTS names: `make sanitize TESTS=tests` runs them all.
sanitize: .venv/extra-test
	bash tests/sanitizers/host.sh $(BIN)/python $(if $(TESTS),$(PYTEST_FLAGS) $(TESTS))

# The script also runs by itself, under any Python that can import cgpuarray.
sanitize-gpu: .venv/built
	$(BIN)/python tests/sanitizers/gpu.py

lint: .venv/built .venv/extra-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest cgpuarray --mypy-config-file pyproject.toml \
		--allowlist .ci/stubtest-allowlist.txt
	@clang-format --dry-run --Werror $(C_FILES)
	clang-tidy --quiet csrc/base/status.c -- $(C_FLAGS)
	find csrc -name '*.c' ! -path csrc/base/status.c | xargs -P "$$(nproc)" -I {} \
		clang-tidy --quiet {} -- $(C_FLAGS) -include .ci/tidy.h

format: .venv/extra-lint
	$(BIN)/ruff format .
	@clang-format -i $(C_FILES)

clean:
	rm -rf .venv build dist *.egg-info cgpuarray/*.so .*_cache

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(PIP) 'setuptools>=70.1' 'numpy>=2'
	$(PIP) --no-build-isolation --editable '.$(CUDA_EXTRA)'
	touch $@

.venv/extra-%: .venv/installed
	$(PIP) --no-build-isolation --editable '.[$*]'
	touch $@

.venv/built: .venv/installed setup.py $(SOURCES)
	$(BIN)/python setup.py --quiet build_ext --inplace
	touch $@

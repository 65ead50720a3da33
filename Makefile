PYTHON ?= python3
TORCH := 2.13.0
BIN := .venv/bin
OLDEST_PYTHON ?= /usr/bin/python3
OLDEST_TESTS := tests/documents tests/tables tests/api/test_native.py tests/api/test_options.py
PEERS := optimum ctranslate2 litserve openvino fastembed sentence-transformers
ifneq ($(findstring --device,$(ARGS)),)
PEERS := torch ctranslate2
endif

# Packages are installed uncompiled, so each module is compiled on first use, and must then be kept.
unexport PYTHONDONTWRITEBYTECODE

# Versions come from the lock file, so that another project's release cannot break these commands.
INSTALL := $(BIN)/pip install --quiet --no-compile --constraint constraints.txt
LOCK := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-annotate --custom-compile-command 'make lock'
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

# On Linux, plain `torch` is a CUDA build of several GB. Where pip knows no CPU build, uv does.
cpu_torch = $(1)/bin/pip install --quiet --no-compile torch==$(TORCH)+cpu \
	|| ($(1)/bin/pip install --quiet --no-compile uv \
		&& $(1)/bin/uv pip install --python $(1) --torch-backend cpu torch==$(TORCH))

.PHONY: serve export-extra check test test-large test-oldest test-sanitized test-arm64 lint lock gpu webgpu bundled benchmark sweep

serve: .venv/serving
	$(BIN)/orderguard serve $(ARGS)

export-extra: .venv/exporting

check: lint
	$(PYTEST) -m 'not large and not slow' $(ARGS)

test: .venv/developing .venv-optimum/ready
	$(PYTEST) $(ARGS)

test-oldest: .venv-oldest/ready
	PYTHONPATH=$(CURDIR)/service:$(CURDIR)/models .venv-oldest/bin/pytest -m 'not large and not hub' $(OLDEST_TESTS) $(ARGS)

test-sanitized: .venv/developing
	tests/runtime/kernels/sanitize $(ARGS)

test-arm64: .venv-arm64/ready
	qemu-aarch64 -cpu neoverse-n1 -L .venv-arm64/root .venv-arm64/bin/python -m pytest \
		-m 'not slow' tests/runtime/kernels $(ARGS)

test-large: .venv/distributing .venv-optimum/ready .venv-clients/ready .venv-mlserver/ready .venv-infinity/ready
	$(BIN)/pytest -m large $(ARGS)

sweep: .venv/developing
	$(BIN)/python -m benchmarks.architectures $(ARGS)

lint: .venv/developing
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Keeps the locked versions where they still fit. ARGS=--upgrade takes the newest.
lock: .venv/developing
	echo torch==$(TORCH) | $(LOCK) pyproject.toml - --all-extras --output-file constraints.txt $(ARGS)
	echo torch==$(TORCH) | $(LOCK) tests/environments/optimum.txt - --output-file tests/environments/optimum.lock $(ARGS)

# The two runtime packages share their files, and an extra cannot remove one.
gpu: .venv/serving
	$(BIN)/pip uninstall --yes onnxruntime onnxruntime-gpu
	$(BIN)/pip install 'onnxruntime-gpu[cuda,cudnn]>=1.32'

webgpu: .venv/serving
	$(INSTALL) --editable '.[webgpu]'

bundled: .venv/exporting
	$(BIN)/python -m orderguard_models.training.bundled models/bundled

benchmark: .venv/developing $(PEERS:%=.venv-%/ready)
	$(BIN)/python -m benchmarks.speed $(ARGS)

.venv/serving: pyproject.toml constraints.txt hatch_build.py $(wildcard service/orderguard/runtime/kernels/*.[ch])
	$(PYTHON) -m venv .venv
	$(INSTALL) --editable .
	touch $@

.venv/exporting: .venv/serving
	$(call cpu_torch,.venv)
	$(INSTALL) --editable '.[export]'
	touch $@

.venv/developing: .venv/exporting
	$(INSTALL) --editable '.[dev]'
	touch $@

.venv/distributing: .venv/developing
	$(INSTALL) --editable '.[ray]'
	touch $@

# Debian 12's own Python, with the lowest version of each dependency that pyproject.toml allows.
.venv-oldest/ready: .venv/developing
	$(BIN)/uv venv --quiet --clear --seed --python $(OLDEST_PYTHON) $(@D)
	$(call cpu_torch,$(@D))
	$(BIN)/uv pip install --quiet --python $(@D) --resolution lowest-direct '.[dev]'
	touch $@

# An arm64 Python from conda-forge, with a wheel that is cross-compiled for it.
# ONNX Runtime crashes if it reads the host's /proc/cpuinfo, so it gets that of a Graviton2.
.venv-arm64/ready: .venv/developing
	rm -rf $(@D)
	micromamba create --yes --quiet --no-pyc --prefix $(CURDIR)/$(@D) --platform linux-aarch64 \
		--override-channels --channel conda-forge python=3.11
	KERNELS_PLATFORM=linux-aarch64 $(BIN)/uv build --quiet --wheel --out-dir $(@D)
	$(BIN)/uv pip install --quiet --target $(@D)/lib/python3.11/site-packages --constraint constraints.txt \
		--python-version 3.11 --python-platform aarch64-manylinux_2_28 $(@D)/*.whl psutil pytest
	mkdir -p $(@D)/root/proc && ln -s /usr/aarch64-linux-gnu/lib $(@D)/root
	printf 'processor: 0\nCPU implementer: 0x41\nCPU architecture: 8\nCPU part: 0xd0c\n' >$(@D)/root/proc/cpuinfo
	touch $@

# Optimum, other servers' clients and the benchmark's peers need other versions of our dependencies.
.venv-%/ready: tests/environments/%.txt
	$(PYTHON) -m venv $(@D)
	$(if $(filter clients mlserver openvino fastembed torch,$*),,$(call cpu_torch,$(@D)))
	$(@D)/bin/pip install --quiet --no-compile --requirement $< $(addprefix --constraint ,$(wildcard $(<:.txt=.lock)))
	touch $@

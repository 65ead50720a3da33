PYTHON ?= python3
TORCH := 2.13.0
BIN := .venv/bin
PEERS := optimum ctranslate2 litserve openvino fastembed sentence-transformers py-spy
ifneq ($(findstring --device,$(ARGS)),)
PEERS := torch ctranslate2
endif

# Packages are installed uncompiled, so each module is compiled on first use, and must then be kept.
unexport PYTHONDONTWRITEBYTECODE

# On Linux, plain `torch` is a CUDA build of several GB. Where pip knows no CPU build, uv does.
cpu_torch = $(1)/bin/pip install --quiet --no-compile torch==$(TORCH)+cpu \
	|| ($(1)/bin/pip install --quiet --no-compile uv \
		&& $(1)/bin/uv pip install --python $(1) --torch-backend cpu torch==$(TORCH))

.PHONY: serve export-extra test test-large lint gpu webgpu bundled benchmark sweep

serve: .venv/serving
	$(BIN)/orderguard serve $(ARGS)

export-extra: .venv/exporting

test: .venv/developing .venv-optimum/ready
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder $(ARGS)

test-large: .venv/distributing .venv-optimum/ready .venv-clients/ready .venv-mlserver/ready
	$(BIN)/pytest -m large $(ARGS)

sweep: .venv/developing
	$(BIN)/python -m benchmarks.architectures $(ARGS)

lint: .venv/developing
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# The two runtime packages share their files, and an extra cannot remove one.
gpu: .venv/serving
	$(BIN)/pip uninstall --yes onnxruntime onnxruntime-gpu
	$(BIN)/pip install 'onnxruntime-gpu[cuda,cudnn]>=1.32'

webgpu: .venv/serving
	$(BIN)/pip install --quiet --no-compile --editable '.[webgpu]'

bundled: .venv/exporting
	$(BIN)/python -m orderguard_models.training.bundled models/bundled

benchmark: .venv/developing $(PEERS:%=.venv-%/ready)
	$(BIN)/python -m benchmarks.speed $(ARGS)

.venv/serving: pyproject.toml hatch_build.py $(wildcard service/orderguard/runtime/kernels/*.[ch])
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --editable .
	touch $@

.venv/exporting: .venv/serving
	$(call cpu_torch,.venv)
	$(BIN)/pip install --quiet --no-compile --editable '.[export]'
	touch $@

.venv/developing: .venv/exporting
	$(BIN)/pip install --quiet --no-compile --editable '.[dev]'
	touch $@

.venv/distributing: .venv/developing
	$(BIN)/pip install --quiet --no-compile --editable '.[ray]'
	touch $@

# Optimum, other servers' clients and the benchmark's peers need other versions of our dependencies.
.venv-%/ready: tests/environments/%.txt
	$(PYTHON) -m venv $(@D)
	$(if $(filter clients mlserver openvino fastembed py-spy torch,$*),,$(call cpu_torch,$(@D)))
	$(@D)/bin/pip install --quiet --no-compile --requirement $<
	touch $@

# Without PYTHON=..., everything runs in a local venv that is made on first use.
PYTHON ?= .venv/bin/python
SETUP := $(if $(filter .venv/%,$(PYTHON)),.venv/ready)
LANECL := $(PYTHON) -m lanecl
export PYTHONPATH := $(CURDIR)/src
export ZIG_GLOBAL_CACHE_DIR := $(CURDIR)/build/zig-cache

.PHONY: bench figures demo test test-gpu test-apps test-arm test-arm-quick lint native clean

demo: native
	@$(PYTHON) -c 'from lanecl.icd.abi import client_header; print(client_header())' >build/cl.h
	@driver="$$(dirname "$$($(LANECL) vendors)")" && \
	$(PYTHON) -m ziglang cc -O2 -Wall -Wextra -DLANECL_DEMO -include build/cl.h examples/vector_add.c \
	    -o build/vector_add -L"$$driver" -Wl,-rpath,"$$driver" -llanecl
	build/vector_add
	$(LANECL) run -- $(PYTHON) examples/mandelbrot.py build/mandelbrot.png

test: lint native
	rm -rf build/test-cache
	$(PYTHON) -m pytest --ignore tests/apps --keep-cache=build/test-cache
	$(PYTHON) -m tests.compiler.nvptx.every_kernel build/test-cache
	@# Many of the library's small vector kernels have just run at width 1.
	LANECL_PLAN=general+lanes $(PYTHON) -m pytest tests/library

test-gpu: native
	LANECL_DEVICES=gpu $(PYTHON) -m pytest tests/cuda tests/images tests/library tests/math \
	    $(foreach name,buffers command_buffers events launches pointers,tests/host/test_$(name).py)

test-apps: native
	tools/install_test_apps.sh
	$(if $(SETUP),$(PYTHON) -m pip install --quiet --editable '.[apps]')
	$(PYTHON) -m pytest tests/apps

# Under QEMU. The quick part emulates clang and LLVM too, and runs CI's few tests.
test-arm-quick: native
	PYTHON=$(PYTHON) tools/test_arm.sh quick

test-arm: native
	PYTHON=$(PYTHON) tools/test_arm.sh $(PARTS)

# For instance: make bench PARTS="yardstick latency" PEERS=/opt/peers
PEERS ?= build/peers
bench: native
	tools/install_test_apps.sh
	$(PYTHON) benchmarks/measure.py --peers "$(PEERS)" $(PARTS)
	$(PYTHON) benchmarks/report.py

figures: $(SETUP)
	$(PYTHON) benchmarks/report.py

lint: $(SETUP)
	$(PYTHON) -m ruff check
	$(PYTHON) -m ruff format --check
	$(PYTHON) -m mypy
	$(dir $(PYTHON))lint-imports
	$(PYTHON) tools/check_llvm_syntax.py
	$(PYTHON) tools/check_c_layers.py

native: $(SETUP)
	@CFLAGS="-Werror $(CFLAGS)" $(PYTHON) -m lanecl.icd.build
	@$(PYTHON) -m lanecl.compiler.builtins.build
	@$(LANECL) vendors >/dev/null

.venv/ready: pyproject.toml
	python3 -m venv .venv
	.venv/bin/python -m pip install --quiet --editable '.[test]'
	touch $@

clean:
	git clean -dfX

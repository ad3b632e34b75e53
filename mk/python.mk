# The Python package; see docs/python.md.

PYTHON ?= python3

.PHONY: wheel wheel-tree test-python bench-torch

# A wheel can hold no links. The drop-ins are those that the driver's check preloads.
WHEEL_FILES := $(patsubst $(BUILD)/%,%,$(GO_BUILT) $(BUILD)/lib/$(SONAME) $(HEADER) $(INTERPOSER)) \
               $(addprefix lib/rnnshim/,$(filter-out %.so,$(DROPIN_LIBRARIES)))

# Runs a script of bench/ on the checkout's package and the built library.
WITH_PACKAGE := PYTHONPATH='$(CURDIR)/python' RNNSHIM_LIBRARY='$(abspath $(LIBRARY))'

wheel: installable
	mkdir -p dist && $(PYTHON) -B python/build_backend.py dist

# For python/build_backend.py, which names the directory.
wheel-tree: export TREE = $(or $(WHEEL_TREE),$(error WHEEL_TREE names no directory))
wheel-tree: installable
	@cd python && find rnnshim \( -name '*.py' -o -name py.typed \) -exec install -DT -m 644 {} "$$TREE/{}" \;
	@cd $(BUILD) && cp --parents $(WHEEL_FILES) "$$TREE/rnnshim"
	@$(call copy_licences,"$$TREE/rnnshim/third-party")

# Needs a PYTHON with PyTorch, pytest, ONNX, safetensors and pip. Nothing is installed into it: the wheel goes into
# an environment on top, away from the checkout.
test-python: wheel
	@set -e; place=$$(mktemp -d); trap 'rm -rf "$$place"' EXIT; \
	$(PYTHON) -m venv --system-site-packages --without-pip "$$place/env"; \
	"$$place/env/bin/python" -m pip install --quiet --no-index --ignore-installed --no-deps dist/rnnshim-$(VERSION)-py3-*.whl; \
	cp -r python/tests "$$place"; cp docs/python.md "$$place/tests"; cd "$$place"; \
	env -u PYTHONPATH -u RNNSHIM_LIBRARY env/bin/python -m pytest -q tests $(PYTEST_FLAGS)

# Needs micromamba. For example: make bench-torch TORCH='--only gru --rounds 5'
bench-torch: library
	$(WITH_PACKAGE) bench/run torch_steps.py $(TORCH)

bench: bench-torch

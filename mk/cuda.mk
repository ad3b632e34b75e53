# The CUDA back end; see docs/gpu.md. Only the targets named here need the toolkit.

CUDA_CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/rnnshim
TOOLKIT    := $(or $(CUDA_HOME),$(CUDA_CACHE)/cuda-12.9)
# conda-forge keeps the headers under targets/; NVIDIA's installers also link them at the top.
CUDA_INCLUDE = $(or $(wildcard $(TOOLKIT)/targets/x86_64-linux/include),$(TOOLKIT)/include)
CUDA_ENV     = CGO_ENABLED=1 CGO_CFLAGS='$(CFLAGS) -I$(CUDA_INCLUDE) -Wno-deprecated-declarations'
FETCH        = micromamba create --quiet --yes --override-channels --channel conda-forge cuda-version=12.9

KERNELS := $(wildcard device/cuda/kernels/*.cu*) device/cuda/arguments.h
PTX     := kernels.ptx hopper.ptx
# Tests build beside the install tree, so that they neither replace its files nor add to them.
GPU_TESTS := $(BUILD)/tests/cuda
STANDIN   := $(GPU_TESTS)/standin
BUNDLE    := $(GPU_TESTS)/rnnshim-gpu

.PHONY: cuda cuda-toolkit ptx check-ptx standin test-cuda lint-cuda gpu-bundle

cuda: cuda-toolkit
	$(CUDA_ENV) $(MAKE) all TAGS='cuda $(TAGS)'

cuda-toolkit: $(if $(CUDA_HOME),,$(TOOLKIT)/.fetched)
	@grep -qs 'define CUDA_VERSION 1209' '$(CUDA_INCLUDE)/cuda.h' || \
	    { echo '$(TOOLKIT) has no cuda.h of CUDA 12.9. Unset CUDA_HOME to have one fetched.' >&2; exit 1; }

# The compiler is pinned, since check-ptx compares its output.
$(CUDA_CACHE)/cuda-12.9/.fetched:
	$(FETCH) --prefix $(@D) cuda-cudart-dev cuda-driver-dev cuda-nvcc-tools=12.9.86 cuda-nvcc-impl=12.9.86
	touch $@

$(CUDA_CACHE)/sanitizer-12.9/.fetched:
	$(FETCH) --prefix $(@D) cuda-sanitizer-api
	touch $@

# A driver refuses PTX of a later version than its own. But for one hint, the kernels need nothing after 8.0, that
# of CUDA 12.0, and those for Hopper nothing after 8.1, as ptxas confirms in check-ptx.
kernels_ARCH     := 75
kernels_VERSION  := 8.0
hopper_ARCH      := 90
hopper_VERSION   := 8.1

$(GPU_TESTS)/%.ptx: $(KERNELS) mk/cuda.mk | cuda-toolkit
	mkdir -p $(@D)
	$(TOOLKIT)/bin/nvcc -std=c++17 -Werror all-warnings -ptx -arch=compute_$($*_ARCH) -o $@ device/cuda/kernels/$*.cu
	sed -i -e 's/^\.version .*/.version $($*_VERSION)/' -e '/\.pragma "used_bytes_mask/d' $@

ptx: $(PTX:%=$(GPU_TESTS)/%)
	cp $^ device/cuda/kernels

check-ptx: $(PTX:%=$(GPU_TESTS)/%) $(patsubst %,$(GPU_TESTS)/%.cubin,kernels.sm_75 kernels.sm_80 kernels.sm_90 hopper.sm_90)
	@for file in $(PTX); do \
	    cmp -s $(GPU_TESTS)/$$file device/cuda/kernels/$$file || { echo "$$file is out of date: run make ptx and commit the result." >&2; exit 1; }; \
	done

# The kernels that keep R in registers use all that their threads can have, and must not spill. The block path's
# and the teams' full forms are left out: they spill up to 17 registers.
$(GPU_TESTS)/%.cubin: $(PTX:%=device/cuda/kernels/%) mk/cuda.mk | cuda-toolkit
	mkdir -p $(@D)
	$(TOOLKIT)/bin/ptxas -Werror -v -arch=$(subst .,,$(suffix $*)) -o $@.new device/cuda/kernels/$(basename $*).ptx 2> $@.log || { cat $@.log >&2; exit 1; }
	awk '/Function properties/ { name = $$NF } name ~ /_sequence_|^solo_|^[a-z]*ward_(persistent|cluster|tensor)/ && / spill / { seen++; if ($$5 + $$9) { print name, $$0; bad = 1 } } \
	    END { exit bad || !seen }' $@.log
	mv $@.new $@

LINK_STANDIN = mkdir -p $(@D) && $(CXX) -std=c++17 -O2 $(WARNINGS) -fPIC -shared -fcf-protection=none -fno-strict-aliasing \
               -I$(CUDA_INCLUDE) -idirafter include/hostrt -Wl,-soname,$(@F) -o $@ $(filter %.cc %.o %.so.1,$^)

standin: $(addprefix $(STANDIN)/,libcuda.so.1 libcublas.so.12 libnvidia-ml.so.1)

$(STANDIN)/libcuda.so.1: $(addprefix tests/gpu/standin/,driver.cc streams.cc kernels.cc blocks.cc control.cc blocks.h driver.h standin.h) $(KERNELS) \
                         $(GPU_TESTS)/grid.o $(GPU_TESTS)/fiber.o | cuda-toolkit
	$(LINK_STANDIN)

# A block has as much shared memory as at compute capability 9.0.
$(GPU_TESTS)/%.o: capi/hostrt/grid/%.c $(wildcard capi/hostrt/grid/*.h) include/hostrt/rnnshim_launch.h
	mkdir -p $(@D) && $(CC) -std=gnu11 -O2 $(WARNINGS) -fPIC -Iinclude/hostrt -DGRID_SHARED_KIB=227 -c -o $@ $<

$(STANDIN)/libcublas.so.12: tests/gpu/standin/cublas.cc $(STANDIN)/libcuda.so.1
	$(LINK_STANDIN)

$(STANDIN)/libnvidia-ml.so.1: tests/gpu/standin/nvml.cc $(STANDIN)/libcuda.so.1
	$(LINK_STANDIN)

# Of the suite's passes on one path alone, these are slow here and add nothing to the first.
REPEATED := TestConformance/(whole|block|cluster|persistent|tensor|general)/(Threads|Dropout$$|VariantMaskSequence|WeightConversion|Attention|MatMul|Beyond16Bits)

test-cuda: check-ptx standin
	$(MAKE) cuda BUILD=$(GPU_TESTS)/tree
	$(CUDA_ENV) RNNSHIM_TEST_GPU=1 RNNSHIM_TEST_TREE=$(abspath $(GPU_TESTS)/tree) \
	    LD_LIBRARY_PATH=$(abspath $(STANDIN)) RNNSHIM_CUBLAS= \
	    $(GO) test -count=1 -tags cuda -skip '$(REPEATED)' ./device/cuda ./device/devices ./tests/gpu

lint-cuda: cuda-toolkit
	$(CUDA_ENV) $(GO) vet -tags cuda ./device/cuda ./tests/gpu/...
	$(CUDA_ENV) golangci-lint run --allow-parallel-runners --build-tags cuda ./device/cuda ./tests/gpu/...
	$(CC) -fsyntax-only $(WARNINGS) device/cuda/trampolines.c

# Everything that a machine with a GPU, cuBLAS and cuDNN, but no Go and no network, needs to check the back end.
gpu-bundle: $(CUDA_CACHE)/sanitizer-12.9/.fetched
	rm -rf $(BUNDLE)
	$(MAKE) cuda BUILD=$(BUNDLE)
	$(CUDA_ENV) $(GO) test -c -tags cuda -ldflags -w -o $(BUNDLE)/cuda.test ./device/cuda
	cp tests/gpu/bundle/*.py bench/shapes.py bench/shapes.csv $(BUNDLE)
	cp -r $(<D)/compute-sanitizer $(BUNDLE)
	cp $(<D)/LICENSE $(BUNDLE)/compute-sanitizer
	rm -r $(BUNDLE)/compute-sanitizer/docs $(BUNDLE)/compute-sanitizer/include
	mkdir -p dist && tar -czf dist/rnnshim-gpu.tar.gz -C $(dir $(BUNDLE)) $(notdir $(BUNDLE))
	@test $$(stat -c %s dist/rnnshim-gpu.tar.gz) -lt 60000000 || { echo 'The bundle has outgrown 60 MB.' >&2; exit 1; }

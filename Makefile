# make fills build/ as an install tree would be filled. It needs Go, a C compiler and make.

GO     ?= go
BUILD  ?= build
CFLAGS ?= -O2 -g

VERSION  := $(shell sed -n 's/^\#define RNNSHIM_VERSION "\(.*\)"/\1/p' include/rnnshim.h)
SONAME   := librnnshim.so.0
WARNINGS := -Wall -Wextra -Werror

DRIVER   := $(BUILD)/bin/rnnshim
LIBRARY  := $(BUILD)/lib/librnnshim.so
CORE     := $(BUILD)/lib/rnnshim/librnnshim-core.so
VALGRIND := $(BUILD)/lib/rnnshim/valgrind.supp
HEADER   := $(BUILD)/include/rnnshim.h
EXAMPLES := $(patsubst examples/%.c,$(BUILD)/examples/%,$(wildcard examples/*.c))
EXPORTS  := cmd/librnnshim/exports.gen.map
MODULES  := . internal/kernels/gen
# The packages whose tests run calls side by side.
RACY     := ./attention/... ./rnn/... ./model/... ./internal/objects/... ./internal/compute/... \
            ./descriptor/... ./device/... ./dropout/... ./leakcheck/... ./internal/tracking/trace/... \
            ./internal/tracking/ledger/... ./tests/ownership/...

# Links a C program, one directory below $(BUILD), so that it finds the library wherever the tree is moved.
LINK_CLIENT = mkdir -p $(@D) && $(CC) -std=c99 $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -I$(BUILD)/include -o $@ $< \
              $(LDFLAGS) -L$(BUILD)/lib -Wl,-rpath,'$$ORIGIN/../lib' -lrnnshim -lm -pthread

.PHONY: all library examples demo test test-race test-asan bench bench-c bench-steps bench-busy generate record lint clean FORCE
.DELETE_ON_ERROR:

all: library $(DRIVER)

include mk/faces.mk
include mk/interposer.mk
include mk/libraries.mk
include mk/vendor.mk
include mk/cuda.mk
include mk/cpu.mk
include mk/portable.mk
include mk/soak.mk
include mk/fuzz.mk
include mk/coverage.mk
include mk/mpi.mk
include mk/package.mk
include mk/toolkit.mk
include mk/install.mk
include mk/python.mk

library: $(LIBRARY) $(VALGRIND) $(HEADER) $(BUILD)/lib/pkgconfig/rnnshim.pc

# Go knows what is out of date, so these always ask it.
$(DRIVER): FORCE
	$(GO) build $(GO_BUILD_FLAGS) -tags '$(TAGS)' -o $@ ./cmd/rnnshim

# As a guest, the runtime sends no signals to the host's threads, and keeps no cgroup files open. The environment is
# read only once the thin library has said what it was at load.
GUEST := -X runtime.godebugDefault=asyncpreemptoff=1,containermaxprocs=0,updatemaxprocs=0 \
         -X github.com/rnnshim/rnnshim/internal/tracking/trace.readLater=1

$(CORE): FORCE
	CGO_ENABLED=1 $(GO) build $(GO_BUILD_FLAGS) -buildmode=c-shared -tags '$(TAGS)' -o $@ \
	    -ldflags "-s -w $(GUEST) -extldflags '-Wl,-soname,$(@F) \"-Wl,--version-script=$(CURDIR)/$(EXPORTS)\"'" ./cmd/librnnshim

$(LIBRARY): $(BUILD)/lib/$(SONAME) | $(CORE)
	@ln -sf $(SONAME) $@

$(VALGRIND): cmd/librnnshim/valgrind.supp
	@install -D -m 644 $< $@

$(HEADER): include/rnnshim.h
	install -D -m 644 $< $@

$(BUILD)/lib/pkgconfig/%.pc: cmd/librnnshim/%.pc.in include/rnnshim.h
	mkdir -p $(@D) && sed 's/@VERSION@/$(VERSION)/' $< > $@

examples: $(EXAMPLES)

$(BUILD)/examples/%: examples/%.c $(wildcard examples/*.h) $(HEADER) | $(LIBRARY)
	$(LINK_CLIENT)

$(BUILD)/tests/%: tests/capi/testdata/%.c $(wildcard tests/capi/testdata/*.h) $(HEADER) | $(LIBRARY)
	$(LINK_CLIENT)

demo: all examples
	$(BUILD)/examples/ownership
	$(BUILD)/examples/train README.md

test:
	$(GO) test $(GO_BUILD_FLAGS) ./... $(GO_TEST_FLAGS)

# Apart from make test, since it compiles everything again, down to the standard library.
test-race:
	$(GO) test -race -short $(RACY)

# The C clients again, built with AddressSanitizer and LeakSanitizer.
test-asan:
	$(GO) test ./tests/capi ./tests/hostrt ./tests/cudnn ./tests/miopen ./tests/guest ./tests/libraries ./tests/toolkit -args -asan

bench: bench-c bench-steps bench-busy
	$(GO) test -p 1 -run '^$$' -bench . ./...

$(BUILD)/bench/%: bench/%.c $(HEADER) | $(LIBRARY)
	$(LINK_CLIENT)

# Needs python3. For example: make bench-busy BUSY='--rounds 15 vad'
bench-busy: $(BUILD)/bench/rnnshim_rnn
	python3 -B bench/busy.py --rnnshim $< $(BUSY)

# What a lone step costs beyond its arithmetic, from C and from Go.
bench-steps: $(BUILD)/tests/steps
	@$(BUILD)/tests/steps
	@$(GO) test -run '^$$' -bench StepOverhead ./model

bench-c: $(BUILD)/tests/bench
	$(MAKE) BUILD=$(BUILD)/notrace TAGS=rnnshim_notrace $(BUILD)/notrace/tests/bench
	@$(BUILD)/notrace/tests/bench 'hooks compiled out'
	@$(BUILD)/tests/bench 'tracking off'
	@RNNSHIM_REPORT=/dev/null $(BUILD)/tests/bench 'tracking on'

generate:
	$(GO) run ./capi/gen
	$(GO) -C internal/kernels/gen run .

# Adds what is new in the public interface to api/, which keeps it for good.
record:
	$(GO) test -count=1 -run '^TestRecordOf' ./tests/api ./cmd/rnnshim -args -record

# Also needs golangci-lint, ruff and mypy; .ci/run installs them.
lint:
	for module in $(MODULES); do \
	    (cd $$module && $(GO) vet ./... && golangci-lint run --allow-parallel-runners ./...) || exit; \
	done
	$(CC) -fsyntax-only $(WARNINGS) -Iinclude -Iinclude/hostrt -Icapi/boundary $(wildcard capi/*/*.c cmd/*/*.c bench/*.c)
	ruff check .
	mypy --strict --ignore-missing-imports python/rnnshim
	for script in $$(git ls-files '*.py' ':!python/rnnshim' ':!python/tests'); do \
	    MYPYPATH=python mypy --strict --ignore-missing-imports $$script || exit; \
	done

clean:
	rm -rf $(BUILD)

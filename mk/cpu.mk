# The CPU back end on processors other than this one, and beside its peers.

.PHONY: test-avx2 test-emulated test-qemu test-avx512 test-avx512-kernels test-avx512-backend test-avx512-conformance
.PHONY: bench-peers bench-variants bench-precision bench-precision-error bench-attention bench-matmul

NEON_CASES := PyTorch Random Saturation Junk EmptyRows Dropout MatMulRandom PreparedWeights AttentionPyTorch AttentionLong AttentionLongSums \
              MatMulLongSum VariantFixtures VariantFunctions VariantSaturation VariantCorners VariantNaN

REDUCED_KERNELS := TilesOf16BitWeights DotsOf16BitWeights Int8KernelsAreTheSetsOwn Int8SumsAreExact \
                   AQuantisedRowIsWithinHalfAStep ARowThatIsNotFiniteGivesNaNs

# Bochs runs about 25 million instructions a second, so these are few. With the hardware, make test runs them all.
AVX512_CASES   ?= PyTorch Saturation EmptyRows ClipNaN PreparedWeights MaskSequence \
                  AttentionPyTorch AttentionLargeLogits AttentionStepwise MatMulLongSum
AVX512_KERNELS := Products SmallProducts Blocks Cells FusedKernels Softmax HalfConversions TheWidestSetComesFirst \
                  ActivationsAreAccurateEverywhere ExponentialsAreAccurateEverywhere \
                  SaturatedGatesAreExactAndPassNoGradient DistantLogitsHaveNoWeight $(REDUCED_KERNELS)
AVX512_BACKEND ?= ADenseGroupHasThePaddedOnesBits AFedLayerCanLieUnderAPipeline FewRowsReadWideWeightsAsTheyLie \
                  EveryStrategyIsRightAndStaysInItsBuffers EveryDivisionFindsItsPreparedWeights \
                  PreparedWeightsAreTheSameInEverySet TheFloatModeIsRestored \
                  TilesCoverEveryShapeOfProduct GradientsMadeTogetherAreExactAndStayInTheirScratch \
                  UnpackedTilesCoverEveryShapeAndStayInTheirRows InferenceReads16BitWeightsWhereTheyLie \
                  ASharedStepGivesTheBitsOfALoneOne LateLoadingLeavesTheBitsAlone DotsOfLongRowsCoverSeveralBlocks \
                  WovenRowsAreRightAndStayInTheirBuffers GradientsReadInPlaceAreExact ABackwardEdgeIsRightHoweverTheLayerIsDivided \
                  TurnedTilesCoverEveryShapeAndStayInTheirRows

ON_ARM64   := GOARCH=arm64 CGO_ENABLED=0 $(GO) test -exec qemu-aarch64-static
ON_NEHALEM := GOARCH=amd64 CGO_ENABLED=0 $(GO) test -exec 'qemu-x86_64-static -cpu Nehalem'
ON_AVX512  := GOARCH=amd64 CGO_ENABLED=0 GOEXPERIMENT=nogreenteagc $(GO) test -exec "'$(CURDIR)/tests/avx512/exec'" -timeout 30m

# $(call one-of,words) is a pattern that matches just those, for use in double quotes.
one-of = ($$(echo $(1) | tr ' ' '|'))

# $(call must-pass,log,command,tests). go test succeeds if -run matches nothing, so this looks for each test's PASS.
define must-pass
mkdir -p $(BUILD)
$(2) -v >$(BUILD)/$(1).log || { grep -v -e '^=== ' -e '--- PASS' $(BUILD)/$(1).log; exit 1; }
set -f; for name in $(3); do grep -e "--- PASS: $$name " $(BUILD)/$(1).log || { echo "$$name did not run"; exit 1; }; done
endef

# $(call conformance,log,go test,set,cases)
conformance = $(call must-pass,$(1),$(2) ./tests/conformance -run "^TestCPU$$/^$(3)$$/^$(call one-of,$(4))$$",$(4:%=TestCPU/$(3)/%))

# The back end's tests take the fastest set, whose tiles decide which paths they reach.
test-avx2:
	GODEBUG=cpu.avx512f=off $(GO) test -count=1 ./device/cpu

test-emulated: test-qemu test-avx512

# NEON, and the fallback on x86-64 without AVX2. There it runs every set that is offered, so
# that one which the processor lacks crashes. Needs qemu-user-static.
test-qemu:
	GOARCH=arm64 CGO_ENABLED=0 $(GO) vet ./internal/kernels ./device/cpu
	$(call must-pass,emulated-neon,$(ON_ARM64) -short ./internal/kernels ./internal/tracking/trace ./device/cpu,$(REDUCED_KERNELS:%=Test%/neon))
	$(call conformance,emulated-arm64,$(ON_ARM64),neon,$(NEON_CASES))
	$(call conformance,emulated-amd64,$(ON_NEHALEM),[a-z0-9]*,PyTorch Dropout)

# On this processor if it has AVX-512 with VNNI, and otherwise under Bochs, which tests/avx512/install provides.
test-avx512: test-avx512-kernels test-avx512-backend test-avx512-conformance

test-avx512-kernels:
	$(call must-pass,$@,$(ON_AVX512) ./internal/kernels -run /avx512,$(AVX512_KERNELS:%=Test%/avx512))

# These take the fastest set, which the target above shows to be this one.
test-avx512-backend:
	$(call must-pass,$@,RNNSHIM_KERNELS=avx512 $(ON_AVX512) -short ./device/cpu -run "^Test$(call one-of,$(AVX512_BACKEND))$$",$(AVX512_BACKEND:%=Test%))

test-avx512-conformance:
	$(call conformance,$@,$(ON_AVX512),avx512,$(AVX512_CASES))

# Needs micromamba and g++. For example: make bench-peers PEERS='--threads 1 bench/shapes.csv'
bench-peers: all $(BUILD)/bench/rnnshim_rnn
	bench/run --library $(BUILD)/lib/rnnshim/compat/libcudnn.so.9 --rnnshim $(BUILD)/bench/rnnshim_rnn $(PEERS)

# Needs micromamba. For example: make bench-variants VARIANTS='--only extras train-ptb'
bench-variants: $(DRIVER)
	bench/run variants.py --driver $(DRIVER) $(VARIANTS)

# Needs micromamba. For example: make bench-precision PRECISION='--rounds 5 bench/odd_shapes.csv'
bench-precision: $(BUILD)/bench/rnnshim_rnn
	bench/run precision.py --rnnshim $< $(PRECISION)

# Needs micromamba, and files of your own, so it is no part of make bench.
bench-precision-error: $(DRIVER)
	bench/run precision_error.py --driver $(DRIVER) $(MODEL) $(INPUT)

# Needs micromamba. For example: make bench-attention ATTENTION='--threads 1'
bench-attention: library
	$(WITH_PACKAGE) bench/run attention.py $(ATTENTION)

# Needs micromamba. For example: make bench-matmul MATMUL='--threads 1 8,4,4x4,2'
bench-matmul: $(DRIVER)
	bench/run matmul.py --driver $(DRIVER) $(MATMUL)

bench: bench-peers bench-variants bench-precision bench-attention bench-matmul

// Package conformance checks a back end, through any of the library's APIs,
// against the float64 reference, PyTorch and ONNX Runtime.
package conformance

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/verify/problem"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

// Backend is what the suite runs on.
type Backend struct {
	// NewHandle makes a handle, which the suite destroys.
	NewHandle func() (device.Handle, error)
	Face      problem.Face

	// FitRNN and FitDropout, if given, turn a problem into the nearest that the
	// Face can express. They must not write to its slices.
	FitRNN     func(problem.RNN) problem.RNN
	FitDropout func(problem.Dropout) problem.Dropout
	// RoundsByAlignment allows a large product other bits at another address.
	RoundsByAlignment bool
	// Skip gives, by a test's name, why it does not apply to the Face.
	Skip map[string]string
}

func fit[P problem.RNN | problem.Dropout](nearest func(P) P, p P) P {
	if nearest == nil {
		return p
	}
	return nearest(p)
}

// Run runs the whole suite. The cases that need gigabytes run only with
// RNNSHIM_TEST_HUGE=1.
func Run(t *testing.T, b Backend) {
	for _, test := range []struct {
		name string
		run  func(*testing.T, Backend)
	}{
		{"PyTorch", testPyTorch},
		{"Random", testRandom},
		{"Large", testLarge},
		{"Saturation", testSaturation},
		{"Junk", testJunk},
		{"Threads", testThreads},
		{"EmptyRows", testEmptyRows},
		{"AbsentStates", testAbsentStates},
		{"Pieces", testPieces},
		{"MixedLayouts", goOnly(testMixedLayouts)},
		{"StridedStates", goOnly(testStridedStates)},
		{"Overlap", goOnly(testOverlap)},
		{"ClipNaN", goOnly(testClipNaN)},
		{"StatesKeptByTheLibrary", goOnly(testStatesKeptByTheLibrary)},
		{"WorkspaceKeptByTheHandle", goOnly(testWorkspaceKeptByTheHandle)},
		{"InputsUntouched", testInputsUntouched},
		{"BackwardTwice", testBackwardTwice},
		{"OnlyTheReserveCarriesOver", testOnlyTheReserveCarriesOver},
		{"DropoutOff", testDropoutOff},
		{"Sizes", testSizes},
		{"ReserveIgnoresBiasMode", testReserveIgnoresBiasMode},
		{"Overflow", testOverflow},
		{"ShortBuffers", testShortBuffers},
		{"MismatchedDescriptors", goOnly(testMismatchedDescriptors)},
		{"WeightOffsets", goOnly(testWeightOffsets)},
		{"WeightConversion", goOnly(testWeightConversion)},
		{"PreparedWeights", goOnly(testPreparedWeights)},
		{"Dropout", testDropout},
		{"RateOne", testRateOne},
		{"MaskSequence", testMaskSequence},
		{"SaveAndRestore", testSaveAndRestore},
		{"VariantFixtures", goOnly(testVariantFixtures)},
		{"VariantRefusals", goOnly(testVariantRefusals)},
		{"Variants", goOnly(testVariants)},
		{"VariantFunctions", goOnly(testVariantFunctions)},
		{"VariantsRandom", goOnly(testVariantsRandom)},
		{"VariantThreads", goOnly(testVariantThreads)},
		{"VariantInference", goOnly(testVariantInference)},
		{"VariantSteppers", goOnly(testVariantSteppers)},
		{"VariantSaturation", goOnly(testVariantSaturation)},
		{"VariantCorners", goOnly(testVariantCorners)},
		{"VariantOnTheClip", goOnly(testVariantOnTheClip)},
		{"VariantNaN", goOnly(testVariantNaN)},
		{"VariantReplay", goOnly(testVariantReplay)},
		{"VariantReplayNeedsTheSlot", goOnly(testVariantReplayNeedsTheSlot)},
		{"VariantMaskSequence", goOnly(testVariantMaskSequence)},
		{"AttentionPyTorch", goOnly(testAttentionPyTorch)},
		{"AttentionRandom", goOnly(testAttentionRandom)},
		{"AttentionLong", goOnly(testAttentionLong)},
		{"AttentionLongSums", goOnly(testAttentionLongSums)},
		{"AttentionInBlocks", goOnly(testAttentionInBlocks)},
		{"AttentionJunkOutsideWindows", goOnly(testAttentionJunkOutsideWindows)},
		{"AttentionFiniteDifferences", goOnly(testAttentionFiniteDifferences)},
		{"AttentionLargeLogits", goOnly(testAttentionLargeLogits)},
		{"AttentionMaskSequence", goOnly(testAttentionMaskSequence)},
		{"AttentionRateOne", goOnly(testAttentionRateOne)},
		{"AttentionOverNothing", goOnly(testAttentionOverNothing)},
		{"AttentionReserve", goOnly(testAttentionReserve)},
		{"AttentionOneStep", goOnly(testAttentionOneStep)},
		{"AttentionStepwise", goOnly(testAttentionStepwise)},
		{"AttentionInPlace", goOnly(testAttentionInPlace)},
		{"AttentionMemoryIsLinear", goOnly(testAttentionMemoryIsLinear)},
		{"MatMulRandom", goOnly(RandomProducts)},
		{"MatMulBlocks", goOnly(testMatMulBlocks)},
		{"MatMulThreads", goOnly(testMatMulThreads)},
		{"MatMulLongSum", goOnly(testMatMulLongSum)},
		{"Beyond16Bits", testBeyond16Bits},
		{"Beyond31Bits", testBeyond31Bits},
	} {
		t.Run(test.name, func(t *testing.T) {
			if reason, skipped := b.Skip[test.name]; skipped {
				t.Skip(reason)
			}
			testkit.Balanced(t)
			test.run(t, b)
		})
	}
}

// MovedOperands runs those of the suite's tests that repeat a call at other addresses.
func MovedOperands(t *testing.T, b Backend) {
	for name, run := range map[string]func(*testing.T, Backend){
		"Junk": testJunk, "Overlap": testOverlap, "WorkspaceKeptByTheHandle": testWorkspaceKeptByTheHandle,
		"OnlyTheReserveCarriesOver": testOnlyTheReserveCarriesOver, "AttentionReserve": testAttentionReserve,
	} {
		t.Run(name, func(t *testing.T) { run(t, b) })
	}
}

// assertSameElsewhere compares the results of one call on operands at different addresses.
func (b Backend) assertSameElsewhere(t *testing.T, dataType descriptor.DataType, want, got problem.Values) {
	t.Helper()
	if b.RoundsByAlignment {
		assertClose(t, dataType, want, got)
	} else {
		assertSameBits(t, want, got)
	}
}

// goOnly marks a test that calls the Go API directly, and so says nothing of another Face.
func goOnly(run func(*testing.T, Backend)) func(*testing.T, Backend) {
	return func(t *testing.T, b Backend) {
		t.Helper()
		if _, isGo := b.Face.(problem.Go); !isGo {
			t.Skip("calls the Go API, whatever the face")
		}
		run(t, b)
	}
}

const defaultThreads = 2

// target gives a handle that lives until the test ends.
func (b Backend) target(t *testing.T, threads int) problem.Target {
	t.Helper()
	handle, err := b.NewHandle()
	require.NoError(t, err)
	testkit.UntilEnd(t, handle)
	require.NoError(t, handle.SetThreads(threads))
	return problem.Target{Handle: handle, Face: b.Face}
}

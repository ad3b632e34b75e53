// Package conformance checks a back end, through any of the library's APIs,
// against the float64 reference and PyTorch.
package conformance

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/problem"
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
		{"AttentionPyTorch", goOnly(testAttentionPyTorch)},
		{"AttentionRandom", goOnly(testAttentionRandom)},
		{"AttentionLong", goOnly(testAttentionLong)},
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
		{"Beyond16Bits", testBeyond16Bits},
		{"Beyond31Bits", testBeyond31Bits},
	} {
		t.Run(test.name, func(t *testing.T) {
			if reason, skipped := b.Skip[test.name]; skipped {
				t.Skip(reason)
			}
			live := descriptor.LiveCounts()
			t.Cleanup(func() { assert.Equal(t, live, descriptor.LiveCounts(), "live objects") })
			test.run(t, b)
		})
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
	t.Cleanup(func() { assert.NoError(t, handle.Destroy()) })
	require.NoError(t, handle.SetThreads(threads))
	return problem.Target{Handle: handle, Face: b.Face}
}

// loader is a problem of either kind, with its data.
type loader struct {
	name     string
	dataType descriptor.DataType
	load     func(problem.Target) (*problem.Instance, error)
}

func rnnLoader(t *testing.T, p problem.RNN) loader {
	t.Helper()
	in := p.Inputs()
	require.True(t, p.AvoidCorners(in), "no data keeps clear of the corners: %+v", p)
	return loader{
		name:     fmt.Sprintf("%v-%v", p.Config.Cell, p.Config.Type),
		dataType: p.Config.Type,
		load:     func(target problem.Target) (*problem.Instance, error) { return p.Load(target, in) },
	}
}

func dropoutLoader(p problem.Dropout) loader {
	return loader{fmt.Sprintf("dropout-%v-%v", p.Masks.Generator, p.Type), p.Type, p.Load}
}

// on loads the problem until the test ends.
func (l loader) on(t *testing.T, target problem.Target) *problem.Instance {
	t.Helper()
	instance, err := l.load(target)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, instance.Close()) })
	return instance
}

// verify runs the problem and compares it with the reference.
func (l loader) verify(t *testing.T, target problem.Target) problem.Values {
	t.Helper()
	instance := l.on(t, target)
	got := pass(t, instance)
	assertClose(t, l.dataType, instance.Expected(), got)
	return got
}

func eachRNN(t *testing.T, problems []problem.RNN, test func(*testing.T, problem.RNN)) {
	t.Helper()
	eachProblem(t, problems, func(p problem.RNN) string { return fmt.Sprintf("%v-%v", p.Config.Cell, p.Config.Type) }, test)
}

// eachProblem runs a subtest for each problem, and describes those that fail.
func eachProblem[P problem.RNN | problem.AttentionVariant](t *testing.T, problems []P, name func(P) string, test func(*testing.T, P)) {
	t.Helper()
	for i, p := range problems {
		t.Run(fmt.Sprintf("%d-%s", i, name(p)), func(t *testing.T) {
			defer func() {
				if t.Failed() {
					t.Logf("%.900s", fmt.Sprintf("%+v", p))
				}
			}()
			test(t, p)
		})
	}
}

// eachRNN is the function of that name for tests that go through the Face.
func (b Backend) eachRNN(t *testing.T, problems []problem.RNN, test func(*testing.T, problem.RNN)) {
	t.Helper()
	fitted := make([]problem.RNN, len(problems))
	for i, p := range problems {
		fitted[i] = fit(b.FitRNN, p)
	}
	eachRNN(t, fitted, test)
}

func eachLoader(t *testing.T, loaders []loader, test func(*testing.T, loader)) {
	t.Helper()
	for _, l := range loaders {
		t.Run(l.name, func(t *testing.T) { test(t, l) })
	}
}

func verifyAll(t *testing.T, b Backend, problems []problem.RNN) {
	t.Helper()
	target := b.target(t, defaultThreads)
	b.eachRNN(t, problems, func(t *testing.T, p problem.RNN) { rnnLoader(t, p).verify(t, target) })
}

func pass(t *testing.T, instance *problem.Instance) problem.Values {
	t.Helper()
	got, err := instance.Pass()
	require.NoError(t, err)
	return got
}

func run(t *testing.T, instance *problem.Instance, stages ...problem.Stage) problem.Values {
	t.Helper()
	for _, stage := range stages {
		require.NoError(t, instance.Run(stage))
	}
	got, err := instance.Read(stages...)
	require.NoError(t, err)
	return got
}

func bytesOf(t *testing.T, instance *problem.Instance, name problem.Tensor) []byte {
	t.Helper()
	data, err := instance.Bytes(name)
	require.NoError(t, err)
	return data
}

// assertClose compares every tensor of got.
func assertClose(t *testing.T, dataType descriptor.DataType, want, got problem.Values) {
	t.Helper()
	require.NotEmpty(t, got)
	for name, values := range got {
		require.Len(t, values, len(want[name]), name)
		assert.LessOrEqual(t, problem.Compare(name, want[name], values).Max, problem.Limit(dataType), name)
	}
}

// assertSameBits compares every tensor of got.
func assertSameBits(t *testing.T, want, got problem.Values) {
	t.Helper()
	require.NotEmpty(t, got)
	for name, values := range got {
		require.Len(t, values, len(want[name]), name)
		for i, v := range values {
			if math.Float64bits(v) != math.Float64bits(want[name][i]) {
				assert.Failf(t, "the bits differ", "%s[%d] is %v, want %v", name, i, v, want[name][i])
				break
			}
		}
	}
}

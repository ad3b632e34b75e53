package conformance

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/verify/problem"
	"github.com/rnnshim/rnnshim/internal/verify/reference"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

// loader is a problem of any kind, with its data.
type loader struct {
	name     string
	dataType descriptor.DataType
	load     func(problem.Target) (*problem.Instance, error)
}

func rnnLoader(t *testing.T, p problem.RNN) loader {
	t.Helper()
	in := p.Inputs()
	require.True(t, p.AvoidCorners(in, 0), "no data keeps clear of the corners: %+v", p)
	return withData(p, in)
}

// withData is rnnLoader for data of the test's own.
func withData(p problem.RNN, in reference.Inputs) loader {
	return loader{rnnName(p), p.Config.Type, func(target problem.Target) (*problem.Instance, error) { return p.Load(target, in) }}
}

func rnnName(p problem.RNN) string { return fmt.Sprintf("%v-%v", p.Config.Cell, p.Config.Type) }

func attentionLoader(p problem.AttentionVariant, in reference.AttentionInputs) loader {
	return loader{
		name: fmt.Sprint("attention-", p.Config.Type), dataType: p.Config.Type,
		load: func(target problem.Target) (*problem.Instance, error) { return p.Load(target, in) },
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
	eachProblem(t, problems, rnnName, test)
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

// assertSameBits compares every tensor of got. Both sides come from the library, so it
// also wants them finite: two outputs that were never written hold the same NaNs.
func assertSameBits(t *testing.T, want, got problem.Values) {
	t.Helper()
	require.NotEmpty(t, got)
	for name, values := range got {
		require.Len(t, values, len(want[name]), name)
		assert.True(t, testkit.IsFinite(values...), "%s is not finite", name)
		for i, v := range values {
			if math.Float64bits(v) != math.Float64bits(want[name][i]) {
				assert.Failf(t, "the bits differ", "%s[%d] is %v, want %v", name, i, v, want[name][i])
				break
			}
		}
	}
}

// allocate gives a device buffer that lives until the test ends.
func allocate(t *testing.T, memory *device.Memory, size int) device.Buffer {
	t.Helper()
	buffer, err := memory.Allocate(size, "conformance")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, memory.Free(buffer)) })
	return buffer
}

//go:build cuda

package cuda

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/tracking/ledger"
	"github.com/rnnshim/rnnshim/leakcheck"
	"github.com/rnnshim/rnnshim/matmul"
	"github.com/rnnshim/rnnshim/tests/gpu/control"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

// halfWritten gives a product whose A has two rows, 2 MiB apart, of which the second was never written.
func halfWritten(t *testing.T, stream device.Stream) func() error {
	const apart = 1 << 19
	handle, m := open(t, 0, defaultTuning).Handle, testkit.Must(Memory(0))
	require.NoError(t, handle.SetStream(stream))
	t.Cleanup(leakcheck.Track())
	shape := testkit.Must(descriptor.NewTensorShape(descriptor.TensorConfig{Dims: []int{2, 2}, Strides: []int{apart, 1}}))
	block := testkit.Must(m.Allocate(shape.Bytes(), "rows"))
	t.Cleanup(func() { require.NoError(t, m.Free(block)) })
	require.NoError(t, m.Fill(block, 0, 8))
	others := newArena(t, handle)
	args := matmul.Args{ADesc: shape, A: block, BDesc: testkit.Vector(2), B: others.random(2), CDesc: testkit.Vector(2), C: others.junk(2)}
	return func() error { return matmul.Multiply(handle, args) }
}

func TestTrackingNoticesUnwrittenMemory(t *testing.T) {
	control.Need(t)
	assert.Equal(t, []string{`A is read, but nothing has been written at offset 2097152 of the block "rows"`},
		testkit.Broken(t, ledger.Uninitialised, halfWritten(t, 0)))
}

func TestNoOperandIsInspectedDuringACapture(t *testing.T) {
	control.Need(t)
	program := control.SetDevice(t, 0)
	stream := program.Stream()
	call := halfWritten(t, stream)
	require.NoError(t, call())
	before, copies := waits(), control.Calls("cuMemcpyDtoHAsync_v2")
	program.Capture(stream, func() { require.NoError(t, call()) })
	assert.Equal(t, before, waits())
	assert.Equal(t, copies, control.Calls("cuMemcpyDtoHAsync_v2"))
	require.NoError(t, call())
	assert.Greater(t, control.Calls("cuMemcpyDtoHAsync_v2"), copies)
}

package devices_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/device/devices"
	"github.com/rnnshim/rnnshim/status"
)

func TestCPU(t *testing.T) {
	assert.Equal(t, "cpu", devices.List()[0])
	for _, c := range []struct{ name, variable string }{{"", ""}, {"", "cpu"}, {"cpu", "cuda"}} {
		t.Setenv("RNNSHIM_DEVICE", c.variable)
		handle, err := devices.NewHandle(c.name)
		require.NoError(t, err)
		info, err := handle.Info()
		require.NoError(t, err)
		assert.Equal(t, "cpu", info.Device)
		require.NoError(t, handle.Destroy())
		memory, err := devices.Memory(c.name)
		require.NoError(t, err)
		assert.Same(t, device.HostMemory(), memory)
	}
}

func TestAbsentGPU(t *testing.T) {
	t.Setenv("RNNSHIM_DEVICE", "cuda:999")
	_, err := devices.NewHandle("")
	require.ErrorIs(t, err, status.NotSupported)
	_, err = devices.Memory("")
	require.ErrorIs(t, err, status.NotSupported)
}

func TestBadNames(t *testing.T) {
	for _, name := range []string{"gpu", "CPU", "cpu:0", "cuda:", "cuda:-1", "cuda:+1", "cuda:1x", "cuda:99999999999"} {
		_, err := devices.NewHandle(name)
		require.ErrorIs(t, err, status.BadParameter)
		require.ErrorContains(t, err, name)
		t.Setenv("RNNSHIM_DEVICE", name)
		_, err = devices.Memory("")
		require.ErrorContains(t, err, "RNNSHIM_DEVICE")
	}
}

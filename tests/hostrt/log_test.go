package hostrt_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rnnshim/rnnshim/tests/facetest"
)

// The values are those that client.c passes.
func TestLogShowsTheVendorsNamesWithTheArguments(t *testing.T) {
	forEach(t, []runtime{hip, cuda12}, func(t *testing.T, r runtime) {
		program := r.client(t, "client.c")
		for name, lines := range map[string][]string{
			"memory": {
				`MallocManaged\(block=&0x\w+, bytes=12, space=\w+_MANAGED, .* = success`,
				`Memset\(dst=0x\w+, value=301, bytes=2, .* = success`,
				`Memcpy2D\(dst=0x\w+, dstPitch=3, src=0x\w+, srcPitch=5, rowBytes=2, rows=3, kind=\w+_DEVICE_TO_HOST, .* = success`,
				`PointerGetAttributes\(.*, space=&\w+_PINNED\) = success`,
			},
			"streams": {
				`StreamCreate\(stream=&stream#1, flags=0\) = success`,
				`StreamWaitEvent\(event=event#2, stream=stream#2\) = success`,
				`EventElapsedTime\(milliseconds=&-.*, start=event#2, end=event#1\) = success`,
			},
			"device": {`GetDeviceCount\(count=&1\) = success`},
			"refusals": {
				`GetDeviceCount\(count=NULL\) = bad-parameter: count is NULL, want a pointer`,
				`Memcpy\(.*, kind=5, .* = bad-parameter: the direction is 5, want 0 to 4`,
				`DeviceGetAttribute\(.* = not-supported: .*`,
			},
		} {
			log := facetest.Run(t, "env", "RNNSHIM_LOG=stderr", program, name)
			for _, line := range lines {
				assert.Regexp(t, "(?m)^"+r.prefix+line+"$", log)
			}
		}
	})
}

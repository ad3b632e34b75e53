//go:build !cuda

package cuda

import (
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/status"
)

func notBuilt() error {
	return status.NotSupported.Errorf("this build has no CUDA back end: build with `make cuda`, or with the Go build tag cuda")
}

func newHandle(int) (device.Handle, error) { return 0, notBuilt() }

func memoryOf(int) (*device.Memory, error) { return nil, notBuilt() }

func countGPUs() (int, error) { return 0, notBuilt() }

func currentGPU() (int, error) { return 0, notBuilt() }

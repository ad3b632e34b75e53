//go:build cuda

package cuda

import (
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/status"
)

func (b *backend) GatherRagged(device.Matrix, device.Ragged)  { b.refuseAttention() }
func (b *backend) ScatterRagged(device.Ragged, device.Matrix) { b.refuseAttention() }
func (b *backend) Attend(device.Attention)                    { b.refuseAttention() }
func (b *backend) AttendBackward(device.Attention)            { b.refuseAttention() }

func (b *backend) refuseAttention() {
	b.failure = status.NotSupported.Errorf("attention does not run on a GPU")
}

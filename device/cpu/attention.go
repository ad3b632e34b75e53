package cpu

import "github.com/rnnshim/rnnshim/device"

func (b *backend) Attend(device.Attention) { panic("attention does not run on the CPU") }

func (b *backend) AttendBackward(device.Attention) { panic("attention does not run on the CPU") }

package model

import (
	"cmp"
	"slices"

	"github.com/rnnshim/rnnshim/device"
)

// onDevice swaps the host's buffers for the device's, and calls compute. It copies
// the inputs there before, and the outputs back after.
func onDevice(memory *device.Memory, inputs, outputs []*device.Buffer, compute func() error) (err error) {
	if memory == device.HostMemory() {
		return compute()
	}
	var hosts, blocks []device.Buffer
	defer func() {
		for _, block := range blocks {
			err = cmp.Or(err, memory.Free(block))
		}
	}()
	for _, operand := range slices.Concat(inputs, outputs) {
		block, err := memory.Allocate(operand.Bytes(), "model operands")
		if err != nil {
			return err
		}
		hosts, blocks, *operand = append(hosts, *operand), append(blocks, block), block
	}
	for i := 0; i < len(inputs) && err == nil; i++ {
		err = memory.Copy(blocks[i], hosts[i], hosts[i].Bytes())
	}
	if err == nil {
		err = compute()
	}
	for i := len(inputs); i < len(hosts) && err == nil; i++ {
		err = memory.Copy(hosts[i], blocks[i], hosts[i].Bytes())
	}
	return err
}

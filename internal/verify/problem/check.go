package problem

import (
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/status"
)

// hostBytesPerElement is roughly what the float64 copies and the placement of
// an element and its gradient take on the Go heap.
const hostBytesPerElement = 64

// checkHostMemory refuses a problem that cannot fit, since Go does not survive running out.
func checkHostMemory(elements float64) error { return checkHostBytes(elements * hostBytesPerElement) }

func checkHostBytes(need float64) error {
	var system unix.Sysinfo_t
	if err := unix.Sysinfo(&system); err != nil {
		return err
	}
	have := float64(system.Totalram) * float64(system.Unit)
	if need > have {
		return status.OutOfMemory.Errorf("the problem's data needs about %.3g GB of memory, and the machine has %.3g GB", need/1e9, have/1e9)
	}
	return nil
}

// Sizes makes the problem's descriptors and asks for the size of its buffers.
func (p RNN) Sizes(target Target) (map[Tensor]int, error) {
	calls, err := target.Face.RNN(target.Handle, p)
	if err != nil {
		return nil, err
	}
	sizes, err := calls.Sizes()
	return sizes, errors.Join(err, calls.Close())
}

// Check refuses a description that the library refuses or the host cannot
// hold. The other methods assume one that passes.
func (p RNN) Check(target Target) error {
	sizes, err := p.Sizes(target)
	if err != nil {
		return err
	}
	n := Network(p.Config)
	rows := float64(p.Rows())
	if p.Layout != descriptor.Packed {
		rows = float64(p.MaxLength()) * float64(len(p.Lengths))
	}
	steps := rows * float64(n.Input+n.Directions*n.Output())
	if p.CSteps || p.DCSteps {
		steps += rows * float64(n.Directions*n.Hidden)
	}
	states := 4 * float64(len(p.Lengths)) * float64(n.Layers*n.Directions) * float64(n.Hidden)
	return checkHostMemory(float64(sizes[W]/p.Config.Type.Size()) + steps + states)
}

func (p Dropout) check() error {
	for _, strides := range [][]int{p.XStrides, p.YStrides} {
		shape, err := descriptor.NewTensorShape(descriptor.TensorConfig{Type: p.Type, Dims: p.Dims, Strides: strides})
		if err != nil {
			return err
		}
		if err := checkHostMemory(float64(max(shape.Elements(), shape.Bytes()/8))); err != nil {
			return err
		}
	}
	if x, y := p.Strides(); p.InPlace && !slices.Equal(x, y) {
		return status.BadParameter.Errorf("the strides of x are %v and those of y %v, want the same in place", x, y)
	}
	return nil
}

// checkWeightBytes holds the library's size query to the documented layout.
func (m *Memory) checkWeightBytes(queried, elements int) error {
	if want := elements * m.element.size; queried != want {
		return fmt.Errorf("the weight size query gives %d bytes, and the layout has %d", queried, want)
	}
	return nil
}

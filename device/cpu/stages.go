package cpu

import (
	"slices"

	"github.com/rnnshim/rnnshim/internal/compute/cells"
	"github.com/rnnshim/rnnshim/internal/kernels"
	"github.com/rnnshim/rnnshim/status"
)

// stage is a product of a cell's step, with the elementwise phase that follows it, if any.
// Workers that share the units meet before a stage, and never within one.
type stage struct {
	side int // the product's matrix
	cell *kernels.Cell
}

// stagesOf turns a row of the cell table into the stages of a layer's step. This back end can run
// the product with R followed by a kernel, and after that a projection, or a late product and its kernel.
func stagesOf(spec *cells.Spec, projects bool, float *kernels.Float) (stages []stage, err error) {
	refuse := func(reason string) ([]stage, error) {
		return nil, status.NotSupported.Errorf("the CPU cannot run the cell %s: %s", spec.Name, reason)
	}
	for _, phase := range spec.Phases {
		switch last := len(stages) - 1; {
		case phase.Kind == cells.Product:
			stages = append(stages, stage{side: sideOf(phase)})
		case last < 0 || stages[last].cell != nil:
			return refuse("an elementwise phase follows no product")
		case phase.Kernel >= cells.KernelCount || float.Cells[phase.Kernel].Forward == nil || float.Cells[phase.Kernel].Backward == nil:
			return refuse("the kernels in use lack one of its elementwise phases")
		default:
			stages[last].cell = &float.Cells[phase.Kernel]
		}
	}
	switch {
	case len(spec.States) > stepStates:
		return refuse("it has more states than h and c")
	case len(stages) == 0 || stages[0].side != recurrentSide || stages[0].cell == nil:
		return refuse("its step does not start with the recurrent product and an elementwise phase")
	case len(stages) == 1, len(stages) == 2 && stages[1].side == lateSide && stages[1].cell != nil:
		return stages, nil
	case !slices.Equal(stages[1:], []stage{{side: projectionSide}}):
		return refuse("more than a projection or a late gate follows its first elementwise phase")
	case !projects:
		return stages[:1], nil
	}
	return stages, nil
}

func sideOf(product cells.Phase) int {
	switch {
	case product.IsLate:
		return lateSide
	case product.Matrix == cells.RecurrentMatrix:
		return recurrentSide
	case product.Matrix == cells.ProjectionMatrix:
		return projectionSide
	}
	return inputSide
}

// stepStates is the states that a kernel's arguments have room for.
const stepStates = 2

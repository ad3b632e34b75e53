package own

import (
	"cmp"

	"github.com/rnnshim/rnnshim/capi/boundary"
	"github.com/rnnshim/rnnshim/descriptor"
)

func giveTempSizes(workspace, reserve boundary.Out[boundary.Size], sizes descriptor.TempSizes, err error) error {
	if err := cmp.Or(err, workspace.CheckOptional(), reserve.CheckOptional()); err != nil {
		return err
	}
	workspace.Store(boundary.Size(sizes.Workspace))
	reserve.Store(boundary.Size(sizes.Reserve))
	return nil
}

// giveSize checks the output, and only then asks for the size.
func giveSize(out boundary.Out[boundary.Size], query func() (int, error)) error {
	return out.Give(func() (boundary.Size, error) {
		size, err := query()
		return boundary.Size(size), err
	})
}

func locationOf(at descriptor.Location) rnnshimWeightLocation_t {
	return rnnshimWeightLocation_t{Offset: at.Offset, Rows: at.Rows, Cols: at.Cols}
}

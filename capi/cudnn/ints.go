package cudnn

import (
	"github.com/rnnshim/rnnshim/capi/boundary"
	"github.com/rnnshim/rnnshim/capi/compat"
	"github.com/rnnshim/rnnshim/status"
)

// readInts copies an array that must be there.
func readInts(array boundary.Array[int32], count int32) ([]int, error) {
	if array.IsNull() {
		return nil, status.BadParameter.Errorf("%s is NULL, want %d values", array.Name, count)
	}
	given, err := array.Read(int(count))
	return compat.Ints(given...), err
}

// intsOut checks an array that must have room for count values.
func intsOut(array boundary.Array[int32], count int) ([]int32, error) {
	if array.IsNull() && count > 0 {
		return nil, status.BadParameter.Errorf("%s is NULL, want room for %d values", array.Name, count)
	}
	return array.Write(count)
}

// storeInts fills out with values, and with zeros once those run out.
func storeInts(out []int32, values []int) {
	clear(out)
	for i := range min(len(out), len(values)) {
		out[i] = int32(values[i])
	}
}

func checkPositive(name string, value int32) error {
	if value < 1 {
		return status.BadParameter.Errorf("%s is %d, want 1 or more", name, value)
	}
	return nil
}

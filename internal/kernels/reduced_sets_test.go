package kernels

import "testing"

// A set borrows its int8 kernels if the processor lacks their instructions, and the other tests then
// pass without them. So make test-emulated demands that this one is not skipped.
func TestInt8KernelsAreTheSetsOwn(t *testing.T) {
	eachVectorSet(t, func(t *testing.T, set *Set) {
		sets := Available()
		for i := len(sets) - 1; sets[i] != set; i-- {
			if &sets[i].Int8.Tile[0] == &set.Int8.Tile[0] {
				t.Skipf("this processor has no dot product of bytes, so the set has those of %s", sets[i].Name)
			}
		}
	})
}

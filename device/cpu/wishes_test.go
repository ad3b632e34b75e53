package cpu

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rnnshim/rnnshim/tests/testkit/allocs"
)

func TestAWishListCoversEveryLineOfItsRows(t *testing.T) {
	w := new(worker)
	assert.Equal(t, wishList{{Addr: 4096, Bytes: 3 * 576}}, w.newWishList().withRows(operand{Addr: 4096, Pitch: 576}, 3, 512))
	assert.Equal(t, wishList{{Addr: 4096, Bytes: 104}, {Addr: 5120, Bytes: 80}}, w.newWishList().withRows(operand{Addr: 4136, Pitch: 1000}, 2, 64))
	assert.Empty(t, w.newWishList().withRows(operand{}, 5, 0), "an empty stretch would end the list")
}

func TestALongWishListIsCutShort(t *testing.T) {
	w := new(worker)
	var list wishList
	assert.Zero(t, allocs.PerCall(func() {
		list = w.newWishList().withRows(operand{Addr: 4096, Pitch: 4096}, 2*mostWishes, 64)
		w.want(list)
	}))
	assert.Len(t, list, mostWishes)
	assert.Zero(t, w.wishes[mostWishes], "the kernels stop there")
}

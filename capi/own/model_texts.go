package own

import (
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/basics/raw"
	"github.com/rnnshim/rnnshim/internal/compute/mem"
	"github.com/rnnshim/rnnshim/internal/objects/registry"
)

// textBlock is lists of strings that C reads in place for as long as their object lives: the
// arrays of pointers, each with a NULL at its end, and then the text.
type textBlock struct {
	block *mem.Block
	slot  registry.Slot
	lists []device.Addr
}

const pointerBytes = 8

// fill must be followed by giveTo, unless it fails.
func (b *textBlock) fill(lists ...[]string) (err error) {
	pointers, characters := len(lists), 0
	for _, list := range lists {
		pointers += len(list)
		for _, text := range list {
			characters += len(text) + 1
		}
	}
	if b.block, err = mem.Host().NewBlock(pointers*pointerBytes+characters, "model names"); err != nil {
		return err
	}
	clear(device.View[byte](b.block.Buffer()))
	pointerAt := b.block.Buffer().Addr()
	textAt := pointerAt.Plus(pointers * pointerBytes)
	for _, list := range lists {
		b.lists = append(b.lists, pointerAt)
		for i, text := range list {
			*raw.Element[device.Addr](pointerAt, i) = textAt
			textAt = textAt.Plus(copy(raw.Slice[byte](textAt, len(text)), text) + 1)
		}
		pointerAt = pointerAt.Plus((len(list) + 1) * pointerBytes)
	}
	return nil
}

// first gives the first string of a list.
func (b *textBlock) first(list int) device.Addr { return *raw.Element[device.Addr](b.lists[list], 0) }

func (b *textBlock) giveTo(tx *registry.Tx, owner descriptor.ID) {
	b.slot.Own(tx, owner, descriptor.KindMemory, b.block)
}

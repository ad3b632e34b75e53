package main

// The fused kernel takes one sequence of a narrow layer through many steps. Such a step is
// a few hundred cycles, nearly all of them one chain of dependent instructions, so the
// kernel is laid out for latency.
//
// It works in the room of its argument struct, which is planes of fusedRowBytes:
//
//	h | c | a sum for each gate | the input side of each, if the cell splits | what is saved |
//	a mask's factors for each state | the old states, or h as R sees it
//
// The states are copied in at the start and out at the end, unless they live there. In between,
// every load and store is of whole aligned vectors. Lanes beyond the last unit hold junk,
// which stays in its lane, since a product reads h an element at a time.
//
// A step first makes all the sums, a block of units at a time, and only then runs the
// cell's sweeps, which overwrite h. By then x has been read too, so y may lie on it.
const (
	hPlane = iota
	cPlane
	sumPlanes
	inputPlanes  = sumPlanes + maxGates
	savedPlanes  = inputPlanes + maxGates
	factorPlanes = savedPlanes + mostSaved
	oldPlanes    = factorPlanes + maxStates
)

// Lines of a panel in a turn of the loop along the depth, and so the most chains of sums.
const fusedUnroll = 4

func fusedKernels(t target) {
	for _, c := range cells {
		if c.fused != nil {
			c.forward = c.fused
		}
		t.define(c.entry(t.format(), "Fused", "Sequence"), func(m machine) {
			f := fused{machine: m, cell: c}
			m.inFloatMode(f.sequence)
		})
	}
}

type fused struct {
	machine
	cell

	room, h  integer
	rowBytes integer // of the units
	planes   int     // that the cell saves
}

// plane gives a plane's address, from a pointer to some unit of the first.
func (f *fused) plane(units integer, index int) address {
	return address{base: units, offset: index * fusedRowBytes}
}

func (f *fused) sequence() {
	f.room = f.addressOf("room")
	f.increase(f.room, number(panelBytes-1))
	f.keepBits(f.room, -panelBytes)
	f.rowBytes = f.times(field("Units"), number(f.format().size))

	states := []transfer{{hPlane, field("H")}}
	if f.hasC {
		states = append(states, transfer{cPlane, field("C")})
	}
	moveStates := func(d direction) {
		apart := f.times(f.room, number(-1))
		f.increase(apart, field("H"))
		when(f, apart, isNot, 0, func() { f.copyUnits(d, f.room, states...) })
	}
	moveStates(inward)
	f.loadHeldMask()
	f.h = f.copyOf(field("H")) // the first product need not wait for the copy
	f.assign(field("RecurrentDepth"), f.copyOf(field("Units")))
	ifPresent(f, field("WholeH"), func() {
		f.assign(f.h, field("WholeH"))
		f.assign(field("RecurrentDepth"), f.copyOf(field("WholeUnits")))
	})
	f.repeat(field("Steps"), func() {
		f.beforeProducts()
		f.products()
		f.assign(f.h, f.room)
		for _, s := range f.forward {
			f.sweep(s)
		}
		f.zoneOut()
		f.copyUnits(outward, f.room, transfer{hPlane, field("Y.Addr")})
		if f.hasC {
			ifPresent(f, field("CSteps.Addr"), f.copyC)
		}
		ifPresent(f, field("Saved.Addr"), f.copySaved)
		for _, name := range []field{"X", "Y", "Init"} {
			f.increase(name+".Addr", name+".Pitch")
		}
	})
	moveStates(outward)
}

func (f *fused) copyC() {
	f.copyUnits(outward, f.room, transfer{cPlane, field("CSteps.Addr")})
	f.increase(field("CSteps.Addr"), field("CSteps.Pitch"))
}

func (f *fused) copySaved() {
	from, to := f.copyOf(f.room), f.copyOf(field("Saved.Addr"))
	f.repeat(f.copyOf(number(f.planes)), func() {
		f.copyUnits(outward, from, transfer{savedPlanes, to})
		f.increase(from, number(fusedRowBytes))
		f.increase(to, field("Plane"))
	})
	f.increase(field("Saved.Addr"), field("Saved.Pitch"))
}

// transfer pairs a plane of the room with a row of the caller's.
type transfer struct {
	plane int
	row   integer
}

type direction bool

const inward, outward direction = false, true

// copyUnits moves a row in pieces of falling size. Large ones keep down the instructions
// between one lone step and the next. Small ones, unlike a masked store, can be forwarded
// to the next call's load.
func (f *fused) copyUnits(d direction, room integer, transfers ...transfer) {
	const largestPiece = 2 * panelBytes
	vectorBytes := f.set().vectorBytes
	units, left := f.copyOf(room), f.copyOf(f.rowBytes)
	var rows []integer
	for _, t := range transfers {
		rows = append(rows, f.copyOf(t.row))
	}
	move := func(largest, smallest int) {
		for piece := largest; piece >= smallest; piece /= 2 {
			f.consume(left, piece, func() {
				for i, t := range transfers {
					to, from := f.plane(units, t.plane), address{base: rows[i]}
					if d == outward {
						to, from = from, to
					}
					for done, bytes := 0, min(piece, vectorBytes); done < piece; done += bytes {
						f.storeBytes(bytes, f.loadBytes(bytes, from.plus(done)), to.plus(done))
					}
					f.increase(rows[i], number(piece))
				}
				f.increase(units, number(piece))
			})
		}
	}
	move(largestPiece, vectorBytes)
	ifPresent(f, left, func() { move(vectorBytes/2, f.format().size) })
}

// blockVectors gives the vectors of units in a whole block: the panels whose gates have
// about enough accumulators to keep the multipliers busy. It is a power of two.
func (f *fused) blockVectors() int {
	const mostSums = 8   // each narrower block has code of its own, and chains make up the rest
	const mostPanels = 6 // x86 has no general registers left to address more
	perPanel := f.set().vectorsInPanel()
	vectors := perPanel
	for 2*vectors*f.gates <= min(mostSums, mostPanels*perPanel) {
		vectors *= 2
	}
	return vectors
}

// products walks the blocks in opposite directions on alternate steps. If the weights
// outgrow the first-level cache, each step so starts on those that the last one left there.
func (f *fused) products() {
	blockBytes := f.blockVectors() * f.set().vectorBytes
	last := f.copyOf(f.rowBytes)
	f.increase(last, number(-1))
	f.keepBits(last, number(-blockBytes))
	first, stride := f.copyOf(number(0)), f.copyOf(number(blockBytes))
	f.branch(field("Descending"), is, 0, func() { f.assign(field("Descending"), number(1)) }, func() {
		f.assign(field("Descending"), number(0))
		f.assign(first, last)
		f.assign(stride, number(-blockBytes))
	})
	blocks := last
	f.divide(blocks, blockBytes)
	f.increase(blocks, number(1))
	f.repeat(blocks, func() {
		left := f.times(first, number(-1))
		f.increase(left, f.rowBytes)
		f.forWidth(left, 1, f.blockVectors(), func(vectors int) { f.block(first, vectors) })
		f.increase(first, stride)
	})
}

// forWidth emits body for each number of vectors in a range, and a search for the one that
// the bytes left in a row need. So the empty vectors of a last panel cost nothing.
func (f *fused) forWidth(left integer, fewest, most int, body func(vectors int)) {
	if fewest == most {
		body(most)
		return
	}
	middle := (fewest + most) / 2
	f.branch(left, exceeds, number(middle*f.set().vectorBytes),
		func() { f.forWidth(left, middle+1, most, body) },
		func() { f.forWidth(left, fewest, middle, body) })
}

func (f *fused) sweep(s sweep) {
	set := f.set()
	most := mostAbreast(set, s.chains)
	units, left := f.copyOf(f.room), f.copyOf(f.rowBytes)
	f.increase(left, number(most*set.vectorBytes-1))
	f.consume(left, most*set.vectorBytes, func() {
		bytes := f.copyOf(left)
		f.increase(bytes, number(1-most*set.vectorBytes))
		f.forWidth(bytes, 1, most, func(vectors int) { s.body(roomUnits{abreast{f, vectors}, f, units}) })
		f.increase(units, number(most*set.vectorBytes))
	})
}

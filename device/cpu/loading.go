package cpu

import (
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// Raw weights come from afar, and to pack them all first would leave the multipliers idle for as long as
// they take for 20 to 60 rows. So W and R are packed a slice of units at a time, in turns with the first
// product by W, whose tiles fetch what the next slice needs.

// loadsLate reports whether that pays. Small weights are still in the cache from the last call.
func (m *machine) loadsLate(plans *sidePlans, packedBytes int) bool {
	return plans[inputSide].packs() && (packedBytes > m.secondCacheBytes/4 || plans[inputSide].isWindow)
}

// loadGroups gives the groups of such a slice.
func loadGroups(shape *compute.Shape, float *kernels.Float) int {
	return max(1, float.NR[float.MR]/shape.Cell.Gates())
}

// loadWhileApplying is applyWhole for the input side, when W has not been loaded. It loads R too, if that is due.
func (f *forwardPass) loadWhileApplying(sums, x operand, rows int) {
	w, input, recurrent := f.w, &f.weights[inputSide], &f.weights[recurrentSide]
	x = input.staged(w, f.plan.staged[inputSide], x, rows)
	groups, loadsR := input.groups(w), !f.isLoaded && recurrent.window.Addr == 0
	after := func(slice span) span {
		end := slice.end + f.plan.loadGroups
		if input.endsDense(w, span{end, end + 1}) { // which is too narrow for a product of its own
			end++
		}
		return span{slice.end, end}.below(groups)
	}
	for slice := after(span{}); slice.count() > 0; slice = after(slice) {
		next := after(slice)
		list := input.listRows(w, w.newWishList(), next)
		if loadsR {
			recurrent.load(w, slice)
			list = recurrent.listPanels(recurrent.listRows(w, list, next), next)
		}
		input.loadAndApply(w, sums.At(0, slice.first*len(input.gates)*kernels.PanelBytes), x, rows, slice, list)
	}
	f.isLoaded = true
}

// loadAndApply packs a slice and applies it, while the tiles fetch what the next one needs.
func (m *weights) loadAndApply(w *worker, dst, x operand, rows int, slice span, needed wishList) {
	nextGroup := slice.end
	if m.window.Addr != 0 { // the next slice takes this one's place
		nextGroup = slice.first
	}
	m.load(w, slice)
	w.wantEvenly(needed, rows, m.packedBytes(slice))
	m.apply(w, dst, x, rows, slice, nextGroup)
}

// listRows adds to a list the caller's rows that some groups are packed from.
func (m *weights) listRows(w *worker, list wishList, groups span) wishList {
	if units := m.unitsOf(w, groups); m.packed.Addr != 0 && units.count() > 0 {
		for _, place := range m.gates {
			rows := m.rowsFrom(w, place*m.height+units.first)
			list = list.with(rows.Addr, units.count()*rows.Pitch)
		}
	}
	return list
}

// listPanels adds the room that they are packed into.
func (m *weights) listPanels(list wishList, groups span) wishList {
	if m.packed.Addr == 0 {
		return list
	}
	return list.with(m.packed.At(groups.first*len(m.gates), 0).Addr, m.packedBytes(groups))
}

func (m *weights) packedBytes(groups span) int { return groups.count() * len(m.gates) * m.packed.Pitch }

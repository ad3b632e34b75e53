package cpu

import "github.com/rnnshim/rnnshim/internal/kernels"

// Raw weights come from afar, and to pack them all first would leave the multipliers idle for as long as
// they take for 20 to 60 rows. So W and R are packed a slice of units at a time, in turns with the first
// product by W, whose tiles fetch what the next slice needs.

// loadsLate reports whether that pays. Small weights are still in the cache from the last call.
func (m *machine) loadsLate(plans *sidePlans, packedBytes int) bool {
	return plans[inputSide].packs && packedBytes > m.secondCacheBytes/4
}

// loadWhileApplying is applyWhole for the input side, when neither W nor R has been loaded.
func (f *forwardPass) loadWhileApplying(sums, x operand, rows int) {
	w, input, recurrent := f.w, &f.weights[inputSide], &f.weights[recurrentSide]
	x = input.staged(w, f.plan.staged[inputSide], x, rows)
	groups, width := input.groups(w), max(1, w.float.NR[w.float.MR]/len(input.gates))
	for first := 0; first < groups; first += width {
		slice, next := span{first, first + width}.below(groups), span{first + width, first + 2*width}.below(groups)
		recurrent.load(w, slice)
		input.load(w, slice)
		w.want(recurrent.listPanels(recurrent.listRows(w, input.listRows(w, w.newWishList(), next), next), next))
		input.apply(w, sums.At(0, first*len(input.gates)*kernels.PanelBytes), x, rows, slice, slice.end)
	}
	f.isLoaded = true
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
	return list.with(m.packed.At(groups.first*len(m.gates), 0).Addr, groups.count()*len(m.gates)*m.packed.Pitch)
}

package cells

import "iter"

// Variant is how a layer's cell differs from the usual one. A usual cell has none.
type Variant struct {
	ResetBefore, Peepholes, Coupled bool
	GateClip                        float64        // 0 for none
	Activations                     [2]Activations // of each pass; none of the cell's is Usual
}

// A variant's gradient is linear in those that reach its step, so its row saves the factors of
// that map and not the gates. Going backward then needs no function, bound or peephole. With dh and
// dc the gradients of h′ and c′, and each name below the saved plane:
//
//	plain RNN     d = dh·slope
//	LSTM          t = dc + dh·toC;  di, df, dg = t·i, t·f, t·g;  do = dh·o;  dc ← t·carry
//	GRU           dr, dz, dn = dh·r, dh·z, dh·n;  that of u_n = dh·u_n;  dh ← dh·carry
//	reset before  dz, dn = dh·z, dh·n;  dh ← dh·carry;  then with q = dn·R_n:  dr = q·r;  q ← q·reset
var (
	variantRNN = Spec{
		Gates: []string{"h"}, States: []string{"h"}, Saved: []string{"slope"}, Parts: gateParts,
		Phases: []Phase{product(RecurrentMatrix), elementwise(VariantRNNKernel)},
	}
	variants = [Count]Spec{
		ReLU: variantRNN.named("relu variant"),
		Tanh: variantRNN.named("tanh variant"),
		LSTM: {
			Name: "lstm variant", Gates: table[LSTM].Gates, States: table[LSTM].States, Parts: table[LSTM].Parts,
			Saved:  []string{"i", "f", "g", "o", "toC", "carry", "c", "c'"},
			Phases: []Phase{product(RecurrentMatrix), elementwise(VariantLSTMKernel), product(ProjectionMatrix)},
			Clips:  true,
		},
		GRU: {
			Name: "gru variant", Gates: table[GRU].Gates, States: table[GRU].States, Parts: gateParts,
			Saved:          []string{"r", "z", "n", "carry", "u_n"},
			Phases:         []Phase{product(RecurrentMatrix), elementwise(VariantGRUKernel)},
			SplitsGradient: true,
		},
	}
	resetBefore = Spec{
		Name: "gru that resets before", Gates: table[GRU].Gates, States: table[GRU].States, Parts: gateParts,
		Saved:  []string{"r", "z", "n", "carry", "reset"},
		Phases: []Phase{product(RecurrentMatrix), elementwise(ResetKernel), lateProduct(), elementwise(CandidateKernel)},
	}
)

// A variant LSTM's gates, each of which has a saved plane, and the planes that follow those.
const (
	InputGate = iota
	ForgetGate
	LSTMCandidate
	OutputGate

	LSTMToC
	LSTMCarry
	LSTMOldC // only with peepholes, as is the next
	LSTMNewC
)

// The same for a GRU.
const (
	ResetGate = iota
	UpdateGate
	GRUCandidate

	GRUCarry
	GRUReset // u_n's factor, unless it resets before
)

// Peephole is a gate that sees c, with the saved plane that holds the c that it saw.
type Peephole struct{ Gate, Plane int }

// Peepholes is in the order of their weights.
var Peepholes = [...]Peephole{{InputGate, LSTMOldC}, {ForgetGate, LSTMOldC}, {OutputGate, LSTMNewC}}

func (s Spec) named(name string) Spec {
	s.Name = name
	return s
}

// Row gives the row by which a valid cell runs, in a variant or with nil in its usual form.
func Row(c Cell, v *Variant) *Spec {
	switch {
	case v == nil:
		return &table[c]
	case v.ResetBefore:
		return &resetBefore
	}
	return &variants[c]
}

// VariantRows gives the rows that [All] does not.
func VariantRows() iter.Seq[*Spec] {
	return func(yield func(*Spec) bool) {
		for c := range variants {
			if !yield(&variants[c]) {
				return
			}
		}
		yield(&resetBefore)
	}
}

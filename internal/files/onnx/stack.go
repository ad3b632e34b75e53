package onnx

import (
	"maps"
	"slices"
	"sync"

	"github.com/rnnshim/rnnshim/rnn"
)

// rnns joins stacked nodes, and lists once the stacks that are the same RNN, as the branches of an If often are.
func (e *evaluator) rnns() map[string]*RNN {
	named := newNamespace[RNN]()
	var all []*RNN
	alike := map[identity]*RNN{}
	isTaken := map[*layer]bool{}
	for _, first := range e.layers {
		if isTaken[first] {
			continue
		}
		r := &RNN{evaluator: e, layers: []*layer{first}}
		for top := first; top.carriesOn(first); top = top.above[0] {
			r.layers, isTaken[top.above[0]] = append(r.layers, top.above[0]), true
		}
		if twin := alike[first.identity()]; twin != nil && slices.EqualFunc(twin.layers, r.layers, (*layer).isSameAs) {
			twin.twins = append(twin.twins, r.layers...)
			continue
		}
		alike[first.identity()] = r
		named.add(first.node.label(), r)
		if all = append(all, r); len(all) > maxRNNs {
			e.fail("the model has more than %d RNNs", maxRNNs)
		}
	}
	counts := map[string]int{}
	for _, r := range all {
		counts[r.layers[0].node.operator.String()]++
	}
	for _, r := range all {
		r.operators, r.Network = counts, sync.OnceValues(r.network)
	}
	return named.byName
}

// carriesOn reports whether the node above a layer is the next layer of the RNN that begins with first.
func (l *layer) carriesOn(first *layer) bool {
	if l.escapes || len(l.above) != 1 {
		return false
	}
	next := l.above[0]
	for _, state := range next.in[inputH:inputP] {
		if state != nil && state.onLayers > first.index { // as a decoder starts from its encoder's last state
			return false
		}
	}
	return next.region == l.region && next.in[inputLengths] == l.in[inputLengths] &&
		next.config.InputSize == l.config.OutputSize() && shared(next.config) == shared(l.config)
}

// shared leaves out the settings in which layers may differ. Zeros stand in for missing peepholes.
func shared(config rnn.Config) rnn.Config {
	config.InputSize, config.Peepholes = 0, false
	return config
}

// identity is all that decides what a layer computes from a given X.
type identity struct {
	config rnn.Config
	in     [inputCount]*value
	faulty *layer
}

func (l *layer) identity() identity {
	if l.fault != nil {
		return identity{faulty: l}
	}
	id := identity{config: l.config, in: l.in}
	id.in[inputX] = nil
	for _, input := range [...]int{inputLengths, inputH, inputC} {
		if v := id.in[input]; v != nil && (v.onInput || v.isZero()) {
			id.in[input] = nil
		}
	}
	return id
}

func (l *layer) isSameAs(m *layer) bool { return l.identity() == m.identity() }

// skippedOperators names the operators that compute on the model's inputs, other RNNs among them.
func (r *RNN) skippedOperators() []string {
	skipped := maps.Clone(r.skipped)
	for operator, count := range r.operators {
		if count > 1 || operator != r.layers[0].node.operator.String() {
			skipped[operator] = true
		}
	}
	return slices.Sorted(maps.Keys(skipped))
}

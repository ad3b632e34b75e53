package torchfile

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/nlpodyssey/gopickle/types"

	"github.com/rnnshim/rnnshim/internal/files/arrayfile"
)

// maxNamesBytes is for all names together, since a long one can be repeated in a few bytes.
const maxNamesBytes = 32 << 20

var errTooDeep = fmt.Errorf("the pickle is nested more than %d deep", maxDepth)

// Checkpoint is what a file holds. A name is the keys, indexes and attributes that lead to a value,
// joined by dots, so a module's tensors have the names of its state dict.
type Checkpoint struct {
	Tensors map[string]*arrayfile.Tensor
	// Modules has the settings of RNNs that were saved whole, by the prefix of their tensors. It also has what
	// only looks like those: a checkpoint's hyperparameters, or a traced module that made its child's call itself.
	Modules  map[string]Module
	IsScript bool

	classes map[string]Module
}

// Module is what a state dict does not say.
type Module struct {
	Nonlinearity string // "tanh", "relu", or empty
	BatchFirst   bool
}

func newCheckpoint() *Checkpoint {
	return &Checkpoint{Tensors: map[string]*arrayfile.Tensor{}, Modules: map[string]Module{}}
}

// place is a value, and the way to it. The key is empty where it adds nothing to the name.
type place struct {
	value
	parent *place
	key    string
	depth  int
	called string // the nonlinearity that the nearest TorchScript class calls, here or above
}

// walker goes breadth first and enters each container once, so cycles end and names are the shortest.
type walker struct {
	*Checkpoint
	pickle     source
	queue      []*place
	entered    map[value]bool
	named      map[string]*object
	namesBytes int
}

// add names the tensors within root, which came from the pickle.
func (c *Checkpoint) add(root value, name string, pickle source) error {
	w := &walker{Checkpoint: c, pickle: pickle, entered: map[value]bool{}, named: map[string]*object{}}
	w.visit(&place{}, name, root)
	for len(w.queue) > 0 && w.namesBytes <= maxNamesBytes {
		p := w.queue[0]
		if w.queue = w.queue[1:]; p.depth > maxDepth {
			return errTooDeep
		}
		w.enter(p)
	}
	if w.namesBytes > maxNamesBytes {
		return fmt.Errorf("the names of its tensors come to more than %d MiB", maxNamesBytes>>20)
	}
	return nil
}

func (w *walker) visit(parent *place, key string, v value) {
	switch v := v.(type) {
	case *types.Dict, *types.List, *types.Tuple:
	case *object:
		if v.isTensor() {
			w.addTensor(w.prefix(parent)+key, v)
			return
		}
	default:
		return
	}
	if !w.entered[v] {
		w.entered[v] = true
		w.queue = append(w.queue, &place{v, parent, key, parent.depth + 1, parent.called})
	}
}

func (w *walker) addTensor(name string, o *object) {
	const overhead = 64 // so that short names are limited too
	if w.namesBytes += len(name) + overhead; w.namesBytes > maxNamesBytes {
		return
	}
	switch name = cmp.Or(strings.TrimSuffix(name, "."), "tensor"); w.named[name] {
	case nil:
		w.named[name], w.Tensors[name] = o, o.tensor(name, w.pickle)
	case o:
	default:
		w.Tensors[name] = unreadable(name, "two tensors have that name")
	}
}

// prefix gives a place's name and a dot, or nothing at the top.
func (w *walker) prefix(p *place) string {
	var keys []string
	for ; p != nil && w.namesBytes <= maxNamesBytes; p = p.parent {
		if w.namesBytes++; p.key != "" {
			keys = append(keys, ".", p.key)
		}
	}
	slices.Reverse(keys)
	return strings.Join(keys, "")
}

func (w *walker) enter(p *place) {
	switch v := p.value.(type) {
	case *types.Dict:
		w.enterDict(p, *v)
	case *object:
		w.enterObject(p, v)
	default:
		w.enterSequence(p, sequence(v))
	}
}

func (w *walker) enterSequence(p *place, elements []value) {
	for i, element := range elements {
		w.visit(p, strconv.Itoa(i), element)
	}
}

func (w *walker) enterObject(p *place, o *object) {
	settings := w.classes[o.maker]
	// A trace that calls an nn.RNN's forward directly leaves the call in the class of its caller.
	if p.called = cmp.Or(settings.Nonlinearity, p.called); strings.HasPrefix(o.maker, scriptedRNNs) && lastName(o.maker) == "RNN" {
		settings.Nonlinearity = p.called
	}
	w.addSettings(p, settings)
	w.enterDict(p, o.entries)
	w.enterSequence(p, o.elements)
	if pair := sequence(o.state); len(pair) == 2 && isDict(pair[1]) && (pair[0] == nil || isDict(pair[0])) { // attributes, and slots
		w.visit(p, "", pair[0])
		w.visit(p, "", pair[1])
	} else {
		w.visit(p, "", o.state)
	}
	switch first := at(o.args, 0); {
	case o.maker == "collections.OrderedDict" && !w.entered[first]: // Python 2 gives it a list of pairs
		w.entered[first] = true
		for i, pair := range sequence(first) {
			w.visitEntry(p, i, at(sequence(pair), 0), at(sequence(pair), 1))
		}
	case len(o.args) == 1 || o.maker == "torch.jit._pickle.restore_type_tag":
		w.visit(p, "", first)
	case len(o.args) > 0 && !w.entered[&o.args[0]]: // calls may share a tuple
		w.entered[&o.args[0]] = true
		w.enterSequence(p, o.args)
	}
}

func isDict(v value) bool {
	_, ok := v.(*types.Dict)
	return ok
}

func (w *walker) enterDict(p *place, entries types.Dict) {
	var module Module
	for i, entry := range entries {
		switch key, setting := text(entry.Key), text(entry.Value); {
		case key == "nonlinearity" && (setting == "tanh" || setting == "relu"):
			module.Nonlinearity = cmp.Or(module.Nonlinearity, setting)
		case setting == "RNN_TANH" || setting == "RNN_RELU": // the mode, which is what nn.RNN computes by
			module.Nonlinearity = strings.ToLower(strings.TrimPrefix(setting, "RNN_"))
		case key == "batch_first":
			module.BatchFirst = entry.Value == true
		}
		w.visitEntry(p, i, entry.Key, entry.Value)
	}
	w.addSettings(p, module)
}

// addSettings keeps what is already known of a place.
func (w *walker) addSettings(p *place, more Module) {
	if more == (Module{}) {
		return
	}
	prefix := w.prefix(p)
	known := w.Modules[prefix]
	w.Modules[prefix] = Module{cmp.Or(known.Nonlinearity, more.Nonlinearity), known.BatchFirst || more.BatchFirst}
	w.namesBytes += len(prefix)
}

func (w *walker) visitEntry(p *place, position int, key, v value) {
	name := text(key)
	switch number, isNumber := key.(int); {
	case name == "_flat_weights" || name == "_flat_weight_refs": // an RNN's own lists of its parameters
		return
	case name == "_parameters" || name == "_buffers" || name == "_modules":
		name = ""
	case isNumber:
		name = strconv.Itoa(number)
	case name == "":
		name = strconv.Itoa(position)
	}
	w.visit(p, name, v)
}

package model

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/rnnshim/rnnshim/internal/files/arrayfile"
	"github.com/rnnshim/rnnshim/internal/files/torchfile"
)

// parameterName matches PyTorch's names: a prefix, the part, and, except in the Cell modules, the
// layer and direction. A suffix marks a tensor from which the parameter is derived.
var parameterName = regexp.MustCompile(`(?s)^(.*?)(?:parametrizations\.)?((weight_ih|weight_hh|weight_hr|bias_ih|bias_hh)` +
	`(?:_l(\d{1,9})(_reverse)?)?)((?:_raw|_orig|_v){0,3}(?:\.original\d*)?)$`)

// parameterKey is a tensor's name, in the parts of parameterName.
type parameterKey struct {
	key, prefix, parameter, part, layer, suffix string
	isReverse                                   bool
}

func parseKey(key string) (_ parameterKey, ok bool) {
	if !strings.Contains(key, "weight_") && !strings.Contains(key, "bias_") { // far quicker than the pattern
		return parameterKey{}, false
	}
	match := parameterName.FindStringSubmatch(key)
	if match == nil {
		return parameterKey{}, false
	}
	return parameterKey{key: key, prefix: match[1], parameter: match[2], part: match[3], layer: match[4], isReverse: match[5] != "", suffix: match[6]}, true
}

// stateDict is tensors under PyTorch's names, from any format and any number of shards.
type stateDict struct {
	format    Format
	tensors   map[string]*arrayfile.Tensor
	metadata  map[string]string
	modules   map[string]torchfile.Module
	fileBytes int

	keys   []string          // in order
	owners map[string]string // the prefix of each key that has an RNN's name
	reluAt string            // where the file speaks of ReLU apart from any RNN, if it does
}

// contents groups the tensors that have an RNN's names.
func (d *stateDict) contents() *contents {
	d.restoreTied()
	d.restoreNonlinearities()
	d.keys, d.owners = slices.Sorted(maps.Keys(d.tensors)), map[string]string{}
	byPrefix := map[string][]parameterKey{}
	for _, key := range d.keys {
		if parsed, ok := parseKey(key); ok {
			byPrefix[parsed.prefix], d.owners[key] = append(byPrefix[parsed.prefix], parsed), parsed.prefix
		}
	}
	d.reluAt = d.findStrayReLU(byPrefix)
	wrappers := joinWrappers(byPrefix)
	c := &contents{format: d.format, tensors: d.tensors, rnns: map[string]savedRNN{}, whyNoRNN: d.whyNoRNN()}
	for _, prefix := range slices.Sorted(maps.Keys(byPrefix)) {
		name := nameOf(prefix)
		if first, isTaken := c.rnns[name].(*module); isTaken { // and will be refused
			first.keys = append(first.keys, byPrefix[prefix]...)
			continue
		}
		c.rnns[name] = &module{dict: d, name: name, prefix: prefix, wrapper: wrappers[prefix], keys: byPrefix[prefix]}
	}
	return c
}

// restoreTied puts back the tensors that safetensors.torch.save_model leaves out. Its metadata gives,
// for each, the name of the one that it kept.
func (d *stateDict) restoreTied() {
	restored := map[string]*arrayfile.Tensor{}
	for key, keptKey := range d.metadata {
		_, isParameter := parseKey(key)
		switch kept := d.tensors[keptKey]; {
		case d.tensors[key] != nil:
		case kept != nil:
			tied := *kept
			tied.Name, restored[key] = key, &tied
		case isParameter:
			restored[key] = unreadable(key, fmt.Errorf("it is tied to %s, which the file lacks", keptKey))
		}
	}
	maps.Copy(d.tensors, restored)
}

// joinWrappers is for fastai's weight dropout, which keeps NAME_raw one level above the RNN. It moves
// such keys down, and gives each wrapper's prefix by its RNN's.
func joinWrappers(byPrefix map[string][]parameterKey) map[string]*string {
	children := map[string][]string{}
	for prefix := range byPrefix {
		if name, isModule := strings.CutSuffix(prefix, "."); isModule {
			parent := name[:strings.LastIndexByte(name, '.')+1]
			children[parent] = append(children[parent], prefix)
		}
	}
	wrappers := map[string]*string{}
	for _, prefix := range slices.Sorted(maps.Keys(byPrefix)) {
		keys, inner := byPrefix[prefix], children[prefix]
		if len(inner) == 1 && !slices.ContainsFunc(keys, func(k parameterKey) bool { return k.suffix != "_raw" }) {
			byPrefix[inner[0]], wrappers[inner[0]] = append(byPrefix[inner[0]], keys...), &prefix
			delete(byPrefix, prefix)
		}
	}
	return wrappers
}

// under gives the keys that begin with a prefix.
func (d *stateDict) under(prefix string) []string {
	start, _ := slices.BinarySearch(d.keys, prefix)
	end := start
	for end < len(d.keys) && strings.HasPrefix(d.keys[end], prefix) {
		end++
	}
	return d.keys[start:end]
}

// signs are parts of names that tell why a file which may well have an RNN seems to have none.
var signs = [][2]string{
	{"_all_weight_values", "its RNN is quantized, so save the model from before quantize_dynamic"},
	{"_packed_weight_ih", "its RNN is quantized, so save the model from before quantize_dynamic"},
	{"recurrent_kernel", "these are Keras's names, so " + kerasAdvice},
	{"CONSTANTS.", "freezing a TorchScript module drops the names, so save it before torch.jit.freeze"},
}

func (d *stateDict) whyNoRNN() string {
	why := fmt.Sprintf("none of its %d tensors belongs to an RNN: no name ends in weight_ih_l0 or weight_ih", len(d.tensors))
	for _, sign := range signs {
		if slices.ContainsFunc(d.keys, func(key string) bool { return strings.Contains(key, sign[0]) }) {
			return why + "; " + sign[1]
		}
	}
	return why
}

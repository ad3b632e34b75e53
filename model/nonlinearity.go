package model

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/rnnshim/rnnshim/internal/files/torchfile"
	"github.com/rnnshim/rnnshim/rnn"
)

// PyTorch's names do not tell an nn.RNN's tanh from its ReLU, so Save puts that in the metadata:
// "rnnshim:PREFIX" is "nonlinearity=relu". A bare "relu" could be taken for the name of a tied tensor.
const nonlinearityKey, nonlinearityValue = "rnnshim:", "nonlinearity="

func nonlinearityOf(info *Info) map[string]string {
	if cell := info.Config.Cell; cell == rnn.ReLU || cell == rnn.Tanh {
		return map[string]string{nonlinearityKey + prefixOf(info.Name): nonlinearityValue + cell.String()}
	}
	return nil
}

// nonlinearityBeside keeps what the file knows of an RNN whose tensors are only carried over.
func (f *File) nonlinearityBeside(tensor string) map[string]string {
	key, isParameter := parseKey(tensor)
	if !isParameter {
		return nil
	}
	r, err := f.choose(Options{Name: nameOf(key.prefix)})
	if err != nil || r.mayBeReLU {
		return nil
	}
	return nonlinearityOf(&r.Info)
}

func (d *stateDict) restoreNonlinearities() {
	for key, value := range d.metadata {
		prefix, isOurs := strings.CutPrefix(key, nonlinearityKey)
		if nonlinearity, ok := strings.CutPrefix(value, nonlinearityValue); isOurs && ok {
			if d.modules == nil {
				d.modules = map[string]torchfile.Module{}
			}
			d.modules[prefix] = torchfile.Module{Nonlinearity: nonlinearity}
		}
	}
}

// findStrayReLU looks for a setting that is not an RNN's own, such as a hyperparameter. It may be meant for any module.
func (d *stateDict) findStrayReLU(rnns map[string][]parameterKey) string {
	for _, prefix := range slices.Sorted(maps.Keys(d.modules)) {
		if d.modules[prefix].Nonlinearity == "relu" && rnns[prefix] == nil {
			return cmp.Or(strings.TrimSuffix(prefix, "."), "the file")
		}
	}
	return ""
}

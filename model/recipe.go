package model

import (
	"fmt"

	"github.com/rnnshim/rnnshim/internal/files/arrayfile"
	"github.com/rnnshim/rnnshim/rnn"
)

// contents is what a format's reader finds in a file. It does not change afterwards.
type contents struct {
	format   Format
	tensors  map[string]*arrayfile.Tensor
	rnns     map[string]savedRNN
	whyNoRNN string // the error's text, if there are none
}

// savedRNN is an RNN that a reader has found and not yet checked, so that a sound one loads beside
// a broken one.
type savedRNN interface {
	// recipe gives a new recipe at each call. It passes only if the file holds the weights that the
	// Config calls for, so that the size of the file bounds what loading allocates.
	recipe() (*recipe, error)
}

// recipe is how to make a model, whatever the format.
type recipe struct {
	Info
	// pieces fill the weight buffer, which is zero elsewhere.
	pieces []piece
	// h0 and c0, if not nil, are constant initial states of shape (layers·directions, batch, width).
	// A batch whose sequences all start alike serves for any batch.
	h0, c0 *arrayfile.Tensor

	uses       []string // the file's tensors that go into the above
	skipped    []string // what else is left out besides the other tensors, such as a graph's operators
	warnings   []string
	unlessReLU []string // more warnings, if the caller leaves it at tanh
	mayBeReLU  bool     // the file does not tell tanh from ReLU
	batchFirst bool     // the file says that its RNN takes the batch first
}

// piece is a stretch of the weight buffer, which begins at a parameter. It may run on through the
// gates that follow it in the Config's layout.
type piece struct {
	at     rnn.Parameter
	tensor *arrayfile.Tensor
}

func readWeights[T Float](weights []T, r *recipe) error {
	clear(weights)
	for _, p := range r.pieces {
		at, err := r.Config.Locate(p.at)
		if err != nil {
			return err
		}
		count := p.tensor.Shape.Elements()
		if at.Rows == 0 || count < 0 || count > len(weights)-at.Offset {
			return fmt.Errorf("%s has shape %v, which has no place among the weights", p.tensor.Name, p.tensor.Shape)
		}
		if err := arrayfile.ReadTensor(weights[at.Offset:][:count], p.tensor); err != nil {
			return err
		}
	}
	return nil
}

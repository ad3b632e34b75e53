package own

import (
	"sync"

	"github.com/rnnshim/rnnshim/capi/boundary"
	"github.com/rnnshim/rnnshim/rnn"
)

// untypedStream is a model.Stream of any data type.
type untypedStream interface {
	Stepper() rnn.Stepper
	Reset() error
	Close() error
}

// modelStream is behind a stepper that was made of a model. Steps go straight to the stepper. Only
// the stream knows the states to start from, and what else there is to free.
type modelStream struct {
	turn   sync.Mutex // a stream is for one goroutine at a time
	stream untypedStream
}

type streamTable struct{ bySteppers sync.Map }

var modelStreams streamTable

func (t *streamTable) find(stepper rnn.Stepper) *modelStream {
	found, _ := t.bySteppers.Load(stepper)
	s, _ := found.(*modelStream)
	return s
}

func rnnshimCreateModelStepper(out boundary.Out[rnn.Stepper], id modelID, batch int) error {
	return id.use(func(o *modelObject) error {
		return out.Give(func() (rnn.Stepper, error) {
			stream, err := o.newStream(batch)
			if err != nil {
				return 0, err
			}
			modelStreams.bySteppers.Store(stream.Stepper(), &modelStream{stream: stream})
			return stream.Stepper(), nil
		})
	})
}

func (s *modelStream) reset() error {
	s.turn.Lock()
	defer s.turn.Unlock()
	return s.stream.Reset()
}

func (s *modelStream) destroy() error {
	s.turn.Lock()
	defer s.turn.Unlock()
	stepper := s.stream.Stepper()
	if modelStreams.find(stepper) == nil {
		return stepper.Destroy() // which tells that another thread came first
	}
	defer modelStreams.bySteppers.Delete(stepper)
	return s.stream.Close()
}

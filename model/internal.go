package model

import "github.com/rnnshim/rnnshim/rnn"

// Network gives the descriptor that owns the model's parts, for the C API to own in turn.
func (m *Model[T]) Network() rnn.Descriptor { return m.network }

// Stepper gives the stepper that owns the stream's parts, for the C API to step.
func (s *Stream[T]) Stepper() rnn.Stepper { return s.stepper }

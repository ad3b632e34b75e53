package main

import (
	"github.com/rnnshim/rnnshim/dropout"
	"github.com/rnnshim/rnnshim/status"
)

type ownershipSequence struct {
	name, moral string
	play        func(*ownershipStage)
}

var ownershipSequences = []ownershipSequence{
	{"set", "an RNN frees the dropout descriptor that it owns", func(s *ownershipStage) {
		a := s.createRNN()
		s.set(a)
		s.set(a)
		s.destroyRNN(a)
	}},
	{"transfer", "a get hands the dropout to the caller, so it outlives the RNN", func(s *ownershipStage) {
		a := s.createRNN()
		d := s.get(a)
		s.destroyRNN(a)
		b := s.createRNN()
		s.setWith(b, d)
		s.use(b)
		s.destroyRNN(b)
		s.destroyDropout(d)
	}},
	{"get-twice", "a second get transfers nothing more", func(s *ownershipStage) {
		a := s.createRNN()
		d := s.get(a)
		s.get(a)
		s.destroyRNN(a)
		s.destroyDropout(d)
	}},
	{"get-settings", "a get that does not ask for the dropout transfers nothing", func(s *ownershipStage) {
		a := s.createRNN()
		s.getSettings(a)
		s.destroyRNN(a)
	}},
	{"dropout-first", "a borrowed dropout may be destroyed first", func(s *ownershipStage) {
		a, d := s.createRNN(), s.createDropout()
		s.setWith(a, d)
		s.destroyDropout(d)
		s.refused(status.UseAfterDestroy).use(a)
		s.set(a)
		s.use(a)
		s.destroyRNN(a)
	}},
	{"share", "two RNNs may borrow one dropout", func(s *ownershipStage) {
		a, b, d := s.createRNN(), s.createRNN(), s.createDropout()
		s.setWith(a, d)
		s.setWith(b, d)
		s.destroyRNN(a)
		s.use(b)
		s.destroyRNN(b)
		s.destroyDropout(d)
	}},
	{"adopt", "adopting gives a dropout to the RNN, and undoes a get", func(s *ownershipStage) {
		a, d := s.createRNN(), s.createDropout()
		s.adopt(a, d)
		s.refused(status.NotOwner).destroyDropout(d)
		s.get(a)
		s.adopt(a, d)
		s.destroyRNN(a)
	}},
	{"failed-set", "a refused call changes nothing", func(s *ownershipStage) {
		a, d := s.createRNN(), s.createDropout()
		s.refused(status.BadParameter).setBadly(a, d)
		s.destroyRNN(a)
		s.destroyDropout(d)
	}},
	{"double-destroy", "a handle is never reissued, so a stale one harms nothing", func(s *ownershipStage) {
		a := s.createRNN()
		s.destroyRNN(a)
		b := s.createRNN()
		s.refused(status.DoubleDestroy).destroyRNN(a)
		s.destroyRNN(b)
	}},
	{"wrong-kind", "a handle knows its kind", func(s *ownershipStage) {
		a := s.createRNN()
		s.refused(status.WrongKind).destroyDropout(dropout.Descriptor(a))
		s.destroyRNN(a)
	}},
}

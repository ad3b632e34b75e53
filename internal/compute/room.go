package compute

import (
	"slices"

	"github.com/rnnshim/rnnshim/internal/compute/mem"
)

// Capturer is a [Backend] whose stream a program can capture into a graph. A captured call's
// work does not run then, but whenever the graph is launched, beside any other work.
type Capturer interface {
	// CaptureOf gives the zero Capture for a stream that is not captured.
	CaptureOf(stream Stream) (Capture, error)
	// Watch follows the graph of a capture that is going on.
	Watch(capture Capture) (GraphWatch, error)
}

// Capture is one stream's branch of a graph that is being captured.
type Capture struct {
	ID     uint64
	Graph  uintptr
	Stream Stream
	Thread int // for a Stream that stands for another on each thread
}

// GraphWatch tells when a graph can no longer run.
type GraphWatch interface {
	IsGone() bool
	Close()
}

// room is the memory that a handle keeps for its calls.
type room struct{ scratch, workspace mem.Scratch }

func (r *room) free() {
	r.scratch.Free()
	r.workspace.Free()
}

// graphRoom serves the calls of one capture, and of another once that one's graph is gone.
// So a replay shares nothing with other work, and needs no ordering with it.
type graphRoom struct {
	room
	capture Capture
	watch   GraphWatch
}

// roomOn gives the room for a call on a stream. It belongs in the handle's turn.
func (h *Handle) roomOn(stream Stream) (*room, error) {
	capture, err := h.capturer.CaptureOf(stream)
	if err != nil || capture == (Capture{}) {
		return &h.room, err
	}
	if i := slices.IndexFunc(h.graphs, func(g *graphRoom) bool { return g.capture == capture }); i >= 0 {
		return &h.graphs[i].room, nil
	}
	watch, err := h.capturer.Watch(capture)
	if err != nil {
		return &h.room, err
	}
	g := h.vacantRoom()
	g.capture, g.watch = capture, watch
	return &g.room, nil
}

func (h *Handle) vacantRoom() *graphRoom {
	for _, g := range h.graphs {
		if g.watch.IsGone() {
			g.watch.Close()
			return g
		}
	}
	g := &graphRoom{room: room{h.memory.NewCapturedScratch(h.ID(), "graph scratch"), h.memory.NewCapturedScratch(h.ID(), "graph workspace")}}
	h.graphs = append(h.graphs, g)
	return g
}

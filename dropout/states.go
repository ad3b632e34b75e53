package dropout

import (
	"encoding/binary"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/basics/enum"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/mem"
	"github.com/rnnshim/rnnshim/internal/kernels/xorwow"
	"github.com/rnnshim/rnnshim/status"
)

// Generator is a source of random masks.
type Generator int

// The generators.
const (
	// Philox gives a new mask at each use, and is seeded in constant time.
	Philox Generator = iota
	// XORWOW is MIOpen's generator, bit for bit. As there, it gives the same mask
	// at each use until it is seeded again. It needs a states buffer.
	XORWOW
	// XORWOWEvolving is XORWOW with states that advance at each use.
	XORWOWEvolving
)

func (g Generator) String() string { return enum.Name(g, "philox", "xorwow", "xorwow-evolving") }

func (g Generator) validate() error {
	if g < Philox || g > XORWOWEvolving {
		return status.BadParameter.Errorf("the generator is %d, want Philox or XORWOW", int(g)).About(descriptor.KindDropout, 0)
	}
	return nil
}

// StatesBytes gives the size of a states buffer.
func (g Generator) StatesBytes() int {
	if g == Philox {
		return philoxBytes
	}
	return xorwow.MaxLanes * xorwow.StateBytes
}

// Philox's states buffer, little-endian: the magic, a 32-bit version, 4 zero
// bytes, the key and the counter.
const (
	philoxMagic   = "RNNSHIMD"
	philoxVersion = 1
	philoxKeyAt   = 16
	philoxBytes   = 32

	statesAlignment = 4
)

// seeded gives the contents of a states buffer that has room for so many bytes.
func (c *Config) seeded(room int) []byte {
	if c.Generator != Philox {
		return xorwow.Seed(c.Seed, min(room/xorwow.StateBytes, xorwow.MaxLanes))
	}
	states := make([]byte, philoxBytes)
	copy(states, philoxMagic)
	binary.LittleEndian.PutUint32(states[len(philoxMagic):], philoxVersion)
	binary.LittleEndian.PutUint64(states[philoxKeyAt:], c.Seed)
	return states
}

func (g Generator) checkSaved(states []byte) error {
	if g != Philox {
		return nil // any words are a XORWOW state
	}
	if string(states[:len(philoxMagic)]) != philoxMagic {
		return status.BadParameter.Errorf("the states buffer starts with %q, want a saved state, which starts with %q", states[:len(philoxMagic)], philoxMagic)
	}
	if version := binary.LittleEndian.Uint32(states[len(philoxMagic):]); version != philoxVersion {
		return status.NotSupported.Errorf("the saved state has format version %d, want %d", version, philoxVersion)
	}
	return nil
}

// prepareStates seeds or checks config.States. With allocate it moves the state
// to a new block, and points config at that.
func prepareStates(h device.Handle, config *Config, restore, allocate bool) (fresh *mem.Block, err error) {
	defer func() {
		if err != nil && fresh != nil {
			fresh.Release()
		}
	}()
	session, err := compute.Open(h)
	if err != nil {
		return nil, err
	}
	defer session.Close(&err)

	given, bytes := config.States, config.Generator.StatesBytes()
	defer given.KeepAlive()
	if config.Generator != Philox && !given.IsNull() {
		// As in MIOpen, fewer lanes will do for small tensors.
		bytes = min(bytes, max(given.Bytes()/xorwow.StateBytes, 1)*xorwow.StateBytes)
	}
	session.Allow("the states buffer", given.Untyped(), bytes, statesAlignment)
	if allocate && session.IsCaptured() {
		return nil, status.NotSupported.Errorf("the handle's stream is being captured into a graph, want the library's states buffer made before that")
	}
	backend, err := session.PlanAndBegin(compute.Work{})
	if err != nil {
		return nil, err
	}

	var states []byte
	switch {
	case !restore:
		states = config.seeded(bytes)
	case session.IsCaptured(): // reading the state in order to check it would ruin the capture
	case allocate || config.Generator == Philox:
		states = make([]byte, bytes)
		backend.Read(states, given.Addr())
		if err := config.Generator.checkSaved(states); err != nil {
			return nil, err
		}
		if session.Tracked() {
			in := session.Inspect()
			in.Bits("the states buffer", given.Addr(), bytes)
			in.Report()
		}
	}
	if allocate {
		if fresh, err = backend.Memory().NewBlock(bytes, "dropout states"); err != nil {
			return nil, err
		}
		config.States = fresh.Buffer()
	}
	if allocate || !restore {
		backend.Write(config.States.Addr(), states)
	}
	return fresh, nil
}

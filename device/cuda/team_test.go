//go:build cuda

package cuda

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/sched"
	"github.com/rnnshim/rnnshim/internal/verify/problem"
	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/tests/gpu/control"
)

// Each case allows only teams with some trait, in one way at least.
func TestTeamsOfEveryBuild(t *testing.T) {
	mixed := func(batch int) []int {
		lengths := make([]int, batch)
		for i := range lengths {
			lengths[i] = []int{7, 2, 7, 4, 1}[i%5]
		}
		return lengths
	}
	for _, c := range []struct {
		name    string
		cell    rnn.Cell
		hidden  int
		lengths []int
		has     func(team) bool
	}{
		{"tiles in shared memory", rnn.Tanh, 187, mixed(7), func(t team) bool { return t.blocks == 1 && t.sharedTiles() > 0 }},
		{"tiles in shared memory", rnn.LSTM, 197, mixed(7), func(t team) bool { return t.sharedTiles() > 0 }},
		{"one sequence", rnn.GRU, 37, mixed(3), func(t team) bool { return t.sequences == 1 }},
		{"four, two and one sequences", rnn.GRU, 21, mixed(7), func(t team) bool { return t.sequences == 7 }},
		{"several rounds", rnn.LSTM, 62, mixed(41), func(t team) bool { return t.count*t.sequences < 41 }},
		{"more parts than are loaded at once", rnn.Tanh, 150, mixed(2), func(t team) bool { return t.parts > 8 }},
		{"more parts than are loaded at once", rnn.LSTM, 77, mixed(2), func(t team) bool { return t.parts > 4 }},
		{"a long gather", rnn.LSTM, 40, mixed(16), func(t team) bool { return t.sequences*t.depthPacks > 2*blockThreads }},
		{"sixteen and eight sequences on the tensor cores", rnn.GRU, 19, mixed(21), func(t team) bool { return t.path == tensorPath && t.sequences == 21 }},
		{"tiles in shared memory for the tensor cores", rnn.LSTM, 150, mixed(2), func(t team) bool { return t.path == tensorPath && t.sharedTiles() > 0 }},
		{"a short last block", rnn.GRU, 23, mixed(4), func(t team) bool { return t.blocks*t.units > 23 }},
	} {
		t.Run(c.name, func(t *testing.T) {
			var taken []path
			for _, way := range teamPaths {
				choices := only(way)
				choices.allows = func(t team) bool { return !t.isSolo && c.has(t) }
				p := network(c.cell, c.hidden, c.lengths...)
				if way == tensorPath {
					p.Config.Type = descriptor.Float16
				}
				taken = append(taken, verify(t, open(t, gpuFor(t, way), choices), p)...)
			}
			assert.True(t, slices.ContainsFunc(taken, func(p path) bool { return p != generalPath }), "no team has that")
		})
	}
}

func TestRandomTeams(t *testing.T) {
	cases, widest, mostSequences := 60, 700, 40
	if needGPU(t); control.Present() {
		cases, widest, mostSequences = 12, 100, 12
	}
	source := rand.New(rand.NewPCG(3, 4))
	for i := range cases {
		lengths := make([]int, 1+source.IntN(mostSequences))
		for i := range lengths {
			lengths[i] = 1 + source.IntN(9)
		}
		way := teamPaths[i%len(teamPaths)]
		hidden := 2 + source.IntN(min(widest, map[path]int{blockPath: 60, clusterPath: 250, persistentPath: widest, tensorPath: widest}[way]))
		p := network([]rnn.Cell{rnn.LSTM, rnn.GRU, rnn.Tanh}[i%3], hidden, lengths...)
		p.Config.Bidirectional = source.IntN(2) == 0
		p.Config.Type = []descriptor.DataType{descriptor.Float32, descriptor.Float32, descriptor.Float16, descriptor.BFloat16}[source.IntN(4)]
		if way == tensorPath {
			p.Config.Type = halfTypes[i/4%2]
		}
		if i%5 == 0 {
			held(&p)
		}
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			// Leaving out half of the teams reaches some that are not the cheapest. Solo ones would take most of these cases.
			choices := only(way)
			choices.allows = func(t team) bool {
				return (!t.isSolo || i%8 >= 4) && (t.blocks <= 2 || t.count == 1 || (t.units+t.count+i)%2 == 0)
			}
			assert.Equal(t, bothWays(way), verify(t, open(t, gpuFor(t, way), choices), p), "%+v", p)
		})
	}
}

// The kernels rely on these.
func TestEveryTeamFitsAndCoversItsLayer(t *testing.T) {
	h100 := &module{processors: 132, maxShared: 227 << 10, cooperates: 1, clustersAtOnce: [...]int{2: 66, 4: 32, 6: 18, 8: 16}}
	h100.generation, h100.persistent = hopperGeneration, map[path]*[formCount][2]kernel{blockPath: {}, clusterPath: {}, persistentPath: {}, tensorPath: {}}
	h100.solo = map[path]*[2]kernel{blockPath: {}, clusterPath: {}, persistentPath: {}}
	b, source, seen := &backend{kernels: h100, tuning: defaultTuning}, rand.New(rand.NewPCG(5, 6)), map[bool]int{}
	for i := range 600 {
		schedule := sched.New(1+source.IntN(300), 1+source.IntN(1<<source.IntN(14)), nil)
		shape := &compute.Shape{Cell: []rnn.Cell{rnn.LSTM, rnn.GRU, rnn.Tanh}[i%3], Hidden: 1 + source.IntN(3<<source.IntN(11)), Directions: 1 + source.IntN(2), Schedule: &schedule}
		outputsEach, depth, backward := shape.Cell.Gates(), shape.Hidden, i%2 == 1
		if backward {
			outputsEach, depth = 1, outputsEach*depth
		}
		for m := range b.teams(shape, &compute.Work{Backward: backward, Math: compute.TF32Math}) {
			seen[m.isSolo]++
			a, lastPack := m.arguments(), m.sequences*m.depthPacks-1
			rules := map[string]bool{
				"every block has a unit":      (m.blocks-1)*m.units < shape.Hidden && shape.Hidden <= m.blocks*m.units,
				"every cell has a thread":     m.units*m.sequences <= blockThreads,
				"the panel is covered":        4*m.groups >= outputsEach*m.units && 4*m.groups*m.parts <= int(a.sumsStride) && packElements*int(a.rowPacks) >= depth,
				"all blocks run at once":      m.count*m.blocks*shape.Directions <= h100.processors && m.sharedBytes() <= h100.maxShared,
				"the mail has 32-bit indices": 2*m.periodTurns*m.slotBytes(shape) < 1<<31,
				"the quotient is exact":       lastPack*int(a.perDepthPack)>>31 == m.sequences-1,
			}
			if m.isSolo {
				rules["the panel is covered"] = 4*m.groups*m.warps >= outputsEach*m.units && packElements*m.soloPacks() >= depth
				rules["every unit's part is gathered"] = packElements*m.depthPacks >= m.blocks*m.units*depth/shape.Hidden && int(a.rowPacks) >= m.depthPacks
				rules["the mail has no blank that stays"] = !m.path.hasMail() || m.units%packElements == 0 && m.warps == mostWarps
			}
			for rule, holds := range rules {
				require.True(t, holds, "%s: %+v in %+v", rule, m, shape)
			}
		}
	}
	assert.Greater(t, min(seen[false], seen[true]), 1000)
}

func TestOnlyLeaveToRoundReachesTheTensorCores(t *testing.T) {
	target := open(t, gpuFor(t, tensorPath), only(tensorPath))
	for _, c := range []struct {
		config rnn.Config
		want   path
	}{
		{rnn.Config{Cell: rnn.LSTM, Type: descriptor.Float16}, tensorPath},
		{rnn.Config{Cell: rnn.GRU, Type: descriptor.BFloat16}, tensorPath},
		{rnn.Config{Cell: rnn.LSTM}, generalPath},
		{rnn.Config{Cell: rnn.LSTM, Type: descriptor.Float16, Math: device.FMAMath}, generalPath},
		{rnn.Config{Cell: rnn.ReLU, Type: descriptor.Float16}, generalPath},
		{rnn.Config{Cell: rnn.LSTM, Type: descriptor.Float64, Math: device.TF32Math}, generalPath},
	} {
		p := network(c.config.Cell, 9, 4, 3)
		p.Config.Type, p.Config.Math = c.config.Type, c.config.Math
		assert.Equal(t, bothWays(c.want), verify(t, target, p), "%+v", c.config)
	}
}

// TF32 has the precision of float16, and so is held to its limit.
func TestFloat32OnTheTensorCores(t *testing.T) {
	p := network(rnn.LSTM, 50, slices.Repeat([]int{6}, 11)...)
	p.Config.Math = device.TF32Math
	worst := worstError(t, load(t, open(t, gpuFor(t, tensorPath), only(tensorPath)), p))
	assert.LessOrEqual(t, worst, problem.Limit(descriptor.Float16))
	assert.Greater(t, worst, 1e-5, "nothing was rounded")
}

func TestAFewRowsNeedNoBLAS(t *testing.T) {
	target := open(t, 0, generalOnly)
	for _, dataType := range []descriptor.DataType{descriptor.Float32, descriptor.Float16} {
		p := network(rnn.GRU, 101, 1, 1, 1)
		p.Config.Type, p.Config.InputSize, p.Inference = dataType, 131, true
		if !control.Present() {
			verify(t, target, p)
			continue
		}
		before := control.Calls("cublasGemmEx_64")
		verify(t, target, p)
		assert.Equal(t, before, control.Calls("cublasGemmEx_64"))
	}
}

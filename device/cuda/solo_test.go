//go:build cuda

package cuda

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/verify/problem"
	"github.com/rnnshim/rnnshim/leakcheck"
	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/tests/gpu/control"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

var soloPaths = []path{blockPath, clusterPath, persistentPath}

// soloOn gives a target that runs layers on a path's solo teams with some trait, or else on the general path.
func soloOn(t *testing.T, way path, has func(team) bool) problem.Target {
	t.Helper()
	choices, gpu := only(way), gpuFor(t, clusterPath)
	choices.allows = func(t team) bool { return t.isSolo && has(t) }
	target := open(t, gpu, choices)
	if testkit.Must(openGPU(gpu)).module.value.solo[way] == nil {
		t.Skip("the GPU or its driver lacks the solo kernels")
	}
	return target
}

// pathsByCall verifies a problem, and gives the path that each call took.
func pathsByCall(t *testing.T, target problem.Target, p problem.RNN) map[string]path {
	t.Helper()
	verify(t, target, p)
	taken := map[string]path{}
	for _, row := range leakcheck.Profile() {
		call, name, _ := strings.Cut(strings.TrimPrefix(row.Call, "rnn.Descriptor."), " [")
		taken[call] = path(strings.TrimSuffix(name, "]"))
	}
	return taken
}

func anyTeam(team) bool { return true }

// Each number of groups has its own shuffles, and each number of packs its own loop. The widths leave padding.
func TestSoloTeamsOfEveryBuild(t *testing.T) {
	for _, groups := range []int{1, 2, 4, 8} {
		for _, packs := range []int{2, 4, 8} {
			t.Run(fmt.Sprint(groups, " groups of ", packs, " packs"), func(t *testing.T) {
				depth := packs*packElements*warpLanes/groups - 3
				if needGPU(t); control.Present() && depth > 128 {
					depth = depth/2 + 8
				}
				var taken [2]bool // forward and back
				for _, way := range soloPaths {
					target := soloOn(t, way, func(t team) bool { return t.groups == groups && t.tiles == packs })
					for _, p := range []problem.RNN{network(rnn.Tanh, depth, 2), network(rnn.LSTM, depth, 2), network(rnn.GRU, depth/4, 2)} {
						took := pathsByCall(t, target, p)
						taken[0], taken[1] = taken[0] || took["Forward"] == way, taken[1] || took["BackwardData"] == way
					}
				}
				assert.True(t, taken[1], "no team has that going back")
				// The stand-in has too few multiprocessors for a forward layer that deep.
				assert.True(t, taken[0] || control.Present() && depth > 256, "no team has that going forward")
			})
		}
	}
}

// The lengths give legs that are shorter and longer than what is fetched ahead, and one team takes them in turn.
func TestSoloTeamsOnEveryPath(t *testing.T) {
	for _, way := range soloPaths {
		t.Run(string(way), func(t *testing.T) {
			for i, cell := range []rnn.Cell{rnn.LSTM, rnn.GRU, rnn.Tanh, rnn.ReLU, rnn.LSTM, rnn.GRU} {
				target := soloOn(t, way, func(t team) bool { return i%2 == 0 || t.count == 1 })
				p := network(cell, 35, 12, 0, 3, 1, 12)
				p.Config.Bidirectional = i%3 == 0
				if i >= 4 {
					p.Config.Type, p.Config.SkipInput, p.Config.InputSize = halfTypes[i%2], true, 35
				}
				assert.Equal(t, bothWays(way), verify(t, target, p), "%+v", p.Config)
			}
		})
	}
}

func TestVariantsHaveNoSoloTeams(t *testing.T) {
	target, p := soloOn(t, blockPath, anyTeam), network(rnn.LSTM, 5, 3)
	assert.Equal(t, bothWays(blockPath), verify(t, target, p))
	p.Config.Reverse = true
	assert.Equal(t, bothWays(generalPath), verify(t, target, p))
	p.Config.Reverse, p.Config.Type = false, descriptor.Float64
	assert.Equal(t, bothWays(generalPath), verify(t, target, p))
}

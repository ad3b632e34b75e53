package cpu

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
	"github.com/rnnshim/rnnshim/internal/compute/sched"
	"github.com/rnnshim/rnnshim/internal/host/caches"
	"github.com/rnnshim/rnnshim/internal/kernels"
	"github.com/rnnshim/rnnshim/rnn"
)

func modelled(first, second, sharers, processors, vectorBytes int) *machine {
	levels := caches.Levels{First: caches.Cache{Bytes: first << 10}, Second: caches.Cache{Bytes: second << 10, Sharers: sharers}}
	m := newMachine(levels, processors, vectorBytes)
	return &m
}

func zen3(cores int) *machine    { return modelled(32, 512, 1, cores, 32) }
func iceLake(cores int) *machine { return modelled(48, 1280, 1, cores, 64) }

func lstm(width, batch, steps int) compute.Shape {
	return shapeOf(cells.LSTM, width, width, batch, steps)
}

func bothWays(shape compute.Shape) compute.Shape {
	shape.Directions = 2
	return shape
}

// The rows for more than two threads are what the model says, and have not been measured.
func TestTheCostModelsDecisions(t *testing.T) {
	oneLong, lengths := lstm(128, 1, 1), sched.New(0, 8, []int{600, 1, 1, 1, 1, 1, 1, 1})
	oneLong.Schedule = &lengths
	for _, c := range []struct {
		reason    string
		shape     compute.Shape
		threads   int
		keepsRows bool
		want      division
	}{
		{"one thread has nobody to share with", lstm(1024, 64, 25), 1, false, division{1, 1, 1}},
		{"half a small step is less than it costs to start a helper", lstm(48, 1, 1), 2, false, division{1, 1, 1}},
		{"half a large step is more", lstm(256, 1, 1), 2, false, division{1, 1, 2}},
		{"so is half the packing of raw weights", unprepared(lstm(128, 1, 1)), 2, false, division{1, 1, 2}},
		{"a narrow step is shorter than a barrier", shapeOf(cells.Tanh, 32, 32, 1, 5000), 8, false, division{1, 1, 1}},
		{"one wide sequence has only its units to share", lstm(256, 1, 150), 2, false, division{1, 1, 2}},
		{"and shares them among all threads", lstm(1024, 1, 25), 8, false, division{1, 1, 8}},
		{"but in no less than a panel each", shapeOf(cells.LSTM, 2000, 80, 1, 600), 16, false, division{1, 1, 5}},
		{"and among fewer where a larger barrier costs more than it saves", lstm(96, 1, 600), 16, false, division{1, 1, 3}},
		{"a fused kernel keeps its rows whole", lstm(64, 1, 600), 4, true, division{1, 1, 1}},
		{"and can still share its sequences", lstm(32, 3, 600), 4, true, division{1, 3, 1}},
		{"directions need no barrier and share no weights", bothWays(lstm(200, 8, 60)), 2, false, division{2, 1, 1}},
		{"unless they are over before a helper starts", bothWays(shapeOf(cells.Tanh, 32, 32, 1, 10)), 2, false, division{1, 1, 1}},
		{"or would push each other's R out of the cache", bothWays(lstm(1024, 4, 50)), 2, false, division{1, 1, 2}},
		{"which two of a middling size do not", bothWays(lstm(450, 4, 50)), 2, false, division{2, 1, 1}},
		{"and with no W they still pair their steps", bothWays(shapeOf(cells.LSTM, 0, 208, 1, 50)), 2, false, division{2, 1, 1}},
		{"spare threads divide each direction", bothWays(lstm(512, 1, 25)), 8, false, division{2, 1, 4}},
		{"three threads do better on units than two on directions", bothWays(lstm(512, 1, 25)), 3, false, division{1, 1, 3}},
		{"with small weights, sequences save the barrier", shapeOf(cells.GRU, 30, 45, 250, 18), 4, false, division{1, 4, 1}},
		{"with large ones, each thread would pack them all", unprepared(lstm(512, 64, 25)), 2, false, division{1, 1, 2}},
		{"backward has no W, so two copies of a middling R fit", unprepared(shapeOf(cells.LSTM, 0, 400, 36, 40)), 2, false, division{1, 2, 1}},
		{"but not of a large one", unprepared(shapeOf(cells.LSTM, 0, 650, 40, 40)), 2, false, division{1, 1, 2}},
		{"in training, threads with different units would write the same lines", inTraining(shapeOf(cells.GRU, 100, 164, 60, 1)), 2, false, division{1, 2, 1}},
		{"which is still better than to read a large R twice", inTraining(shapeOf(cells.LSTM, 100, 444, 16, 4)), 2, false, division{1, 1, 2}},
		{"a few rows wait on R, of which each thread should read only its part", lstm(512, 4, 100), 4, false, division{1, 1, 4}},
		{"a batch that is mostly one sequence does not divide by sequences", oneLong, 2, false, division{1, 1, 2}},
	} {
		kind := unfusedKind
		if c.keepsRows {
			kind = fusedKind
		}
		assert.Equal(t, c.want, zen3(c.threads).cheapestDivision(c.shape, c.threads, kind), c.reason)
	}
}

// These too are modelled, not measured.
func TestDecisionsOnManyCores(t *testing.T) {
	type on [3]division // 4, 16 and 64 cores
	for _, c := range []struct {
		reason        string
		shape         compute.Shape
		zen3, iceLake on
	}{
		{"a narrow row is not worth a large barrier", lstm(128, 1, 600), on{{1, 1, 4}, {1, 1, 4}, {1, 1, 4}}, on{{1, 1, 4}, {1, 1, 4}, {1, 1, 4}}},
		{"a wider row is worth a larger one", lstm(256, 1, 150), on{{1, 1, 4}, {1, 1, 8}, {1, 1, 8}}, on{{1, 1, 4}, {1, 1, 8}, {1, 1, 8}}},
		{"a single row stops short of all cores", lstm(512, 1, 100), on{{1, 1, 4}, {1, 1, 16}, {1, 1, 16}}, on{{1, 1, 4}, {1, 1, 16}, {1, 1, 16}}},
		{"however wide it is", lstm(1024, 1, 25), on{{1, 1, 4}, {1, 1, 16}, {1, 1, 32}}, on{{1, 1, 4}, {1, 1, 16}, {1, 1, 32}}},
		{"rows and units together use every core", lstm(256, 32, 150), on{{1, 4, 1}, {1, 4, 4}, {1, 16, 4}}, on{{1, 2, 2}, {1, 8, 2}, {1, 8, 8}}},
		{"raw weights are packed by each group, so groups are fewer", unprepared(lstm(256, 32, 15)), on{{1, 1, 4}, {1, 2, 8}, {1, 8, 8}}, on{{1, 1, 4}, {1, 2, 8}, {1, 8, 8}}},
		{"directions come first", bothWays(lstm(200, 8, 60)), on{{2, 1, 2}, {2, 4, 2}, {2, 4, 7}}, on{{2, 2, 1}, {2, 2, 4}, {2, 4, 7}}},
		{"many narrow rows need no barrier", shapeOf(cells.GRU, 30, 45, 256, 18), on{{1, 4, 1}, {1, 16, 1}, {1, 64, 1}}, on{{1, 4, 1}, {1, 16, 1}, {1, 64, 1}}},
	} {
		var got [2]on
		for i, cores := range []int{4, 16, 64} {
			got[0][i], got[1][i] = zen3(cores).cheapestDivision(c.shape, cores, unfusedKind), iceLake(cores).cheapestDivision(c.shape, cores, unfusedKind)
		}
		assert.Equal(t, [2]on{c.zen3, c.iceLake}, got, c.reason)
	}
}

func TestThreadsThatShareACacheHaveAPartEach(t *testing.T) {
	m := modelled(48, 1280, 2, 8, 64)
	assert.Equal(t, 1280<<10, m.ownCacheBytes(4))
	assert.Equal(t, 640<<10, m.ownCacheBytes(5))
	assert.Equal(t, zen3(2), modelled(0, 0, 0, 2, 32), "unknown caches are taken to be usual ones")
}

func TestTheMachineLeavesTheBitsAlone(t *testing.T) {
	batch := descriptor.SequenceConfig{Steps: 40, Batch: 4, Lengths: []int{40, 33, 33, 2}}
	for _, config := range []rnn.Config{
		{Cell: rnn.GRU, InputSize: 70, HiddenSize: 150, Layers: 1, Bidirectional: true},
		{Cell: rnn.LSTM, InputSize: 600, HiddenSize: 90, Layers: 1, ProjectionSize: 30},
	} {
		want := newTraining(t, config, batch).run(t, dividedHandle(t, division{1, 1, 1}))
		for _, m := range []*machine{modelled(1, 1, 1, 1, 16), zen3(4), iceLake(16), modelled(128, 16<<10, 4, 8, 16)} {
			b := newBackend(kernels.Available()[0])
			b.machine, b.team.turnout.steady = *m, true
			assert.Equal(t, want, newTraining(t, config, batch).run(t, handleOn(t, b, 6)), "%+v", m)
		}
	}
}

func TestEvenWorkGetsThreadsInProportion(t *testing.T) {
	for cycles, want := range map[float64]int{0: 1, 20_000: 1, 25_000: 2, 170_000: 2, 250_000: 4, 1e9: 8} {
		assert.Equal(t, want, threadsFor(cycles, 8), "%v cycles", cycles)
	}
}

func inTraining(shape compute.Shape) compute.Shape {
	shape.IsPrepared, shape.Trains = false, true
	return shape
}

func TestRawWeightsCrowdACacheSoonerThanPreparedOnes(t *testing.T) {
	m, raw := modelled(48, 1024, 1, 2, 64), unprepared(lstm(400, 40, 4))
	prepared := raw
	prepared.IsPrepared = true
	assert.True(t, m.crowds(&raw, 3<<20, 2))
	assert.False(t, m.crowds(&raw, 2<<20, 2))
	assert.False(t, m.crowds(&prepared, 3<<20, 2))
}

func TestOnlyForwardKeepsDirectionsApartForItsTiers(t *testing.T) {
	shape := bothWays(lstm(200, 1, 50))
	assert.Equal(t, division{2, 1, 1}, zen3(2).cheapestDivision(shape, 2, unfusedKind))
	assert.Equal(t, division{1, 1, 2}, zen3(2).cheapestDivision(shape, 2, backwardKind))
}

package speed

import (
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/attention"
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/matmul"
	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

// BenchmarkBusyHost gives the default thread count's time over one thread's, beside 0, 1 and 2
// busy processes for each CPU. Calls are a millisecond apart, as a server's might be. The two
// handles take turns in short blocks, so that both see the same host.
func BenchmarkBusyHost(b *testing.B) {
	for perCPU := range 3 {
		for _, w := range []workload{
			recurrence(shape{rnn.Inference, rnn.LSTM, 128, 128, 1, 1, 1, 1}),
			recurrence(shape{rnn.Inference, rnn.LSTM, 1024, 1024, 1, 1, 1, 1}),
			recurrence(shape{rnn.Inference, rnn.LSTM, 128, 128, 1, 600, 1, 1}),
			recurrence(shape{rnn.Inference, rnn.LSTM, 64, 64, 1, 600, 2, 1}),
			recurrence(shape{rnn.Inference, rnn.GRU, 257, 32, 1, 300, 1, 1}),
			recurrence(shape{rnn.Inference, rnn.LSTM, 768, 50, 3, 400, 1, 1}),
			recurrence(shape{rnn.Inference, rnn.LSTM, 256, 256, 32, 25, 1, 1}),
			recurrence(shape{rnn.Training, rnn.LSTM, 256, 256, 1, 1, 1, 1}),
			recurrence(shape{rnn.Training, rnn.LSTM, 128, 128, 1, 200, 1, 1}),
			recurrence(shape{rnn.Training, rnn.GRU, 128, 128, 16, 20, 2, 2}),
			selfAttention(256, 8, 128),
			product(256, 512, 512),
		} {
			b.Run(fmt.Sprintf("busy%d-%s", perCPU, w.name), func(b *testing.B) {
				compete(b, perCPU*runtime.NumCPU())
				one, all := newPacer(b, w, 1), newPacer(b, w, 0)
				for b.Loop() {
					one.block()
					all.block()
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(one.quantile(0.5)*1e6, "µs-on-one")
				b.ReportMetric(all.quantile(0.5)/one.quantile(0.5), "median-ratio")
				b.ReportMetric(all.mean()/one.mean(), "mean-ratio")
				b.ReportMetric(all.quantile(0.99)/one.quantile(0.99), "p99-ratio")
			})
		}
	}
}

// workload is a call that can be readied on any handle.
type workload struct {
	name string
	load func(*testing.B, device.Handle) (run func() error)
}

func recurrence(s shape) workload {
	return workload{fmt.Sprintf("%v-%v", s.mode, s), func(b *testing.B, h device.Handle) func() error {
		run, _ := load(b, h, s, rnn.DoubleBias, 1)
		return run
	}}
}

func selfAttention(model, heads, steps int) workload {
	return workload{fmt.Sprintf("attention-%d-heads%d-steps%d", model, heads, steps), func(b *testing.B, h device.Handle) func() error {
		config := attention.Config{
			Heads: heads, QuerySize: model, KeySize: model, ValueSize: model, Bias: true,
			QueryProjection: model / heads, KeyProjection: model / heads, ValueProjection: model / heads, OutputProjection: model,
		}
		d, rows := testkit.UntilEnd(b, testkit.Must(attention.Create())), testkit.Sequences(steps, 1, model)
		require.NoError(b, d.Set(config, attention.Dropouts{}))
		x := noise(b, rows.Bytes(), 1)
		args := attention.ForwardArgs{
			QDesc: rows, KDesc: rows, VDesc: rows, OutDesc: rows, Q: x, K: x, V: x,
			Out: noise(b, rows.Bytes(), 1), Weights: noise(b, testkit.Must(config.WeightBytes()), 0.1),
		}
		return func() error { return d.Forward(h, args) }
	}}
}

func product(rows, depth, cols int) workload {
	return workload{fmt.Sprintf("matmul-%dx%dx%d", rows, depth, cols), func(b *testing.B, h device.Handle) func() error {
		matrix := func(dims ...int) (*descriptor.TensorShape, device.Buffer) {
			tensor := testkit.Must(descriptor.NewTensorShape(descriptor.TensorConfig{Dims: dims}))
			return tensor, noise(b, tensor.Bytes(), 1)
		}
		var args matmul.Args
		args.ADesc, args.A = matrix(rows, depth)
		args.BDesc, args.B = matrix(depth, cols)
		args.CDesc, args.C = matrix(rows, cols)
		return func() error { return matmul.Multiply(h, args) }
	}}
}

// compete starts busy processes, which end with the benchmark or with this process.
func compete(b *testing.B, count int) {
	for range count {
		cmd := exec.CommandContext(b.Context(), "sh", "-c", "while :; do :; done")
		cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
		require.NoError(b, cmd.Start())
		b.Cleanup(func() { _ = cmd.Wait() }) // it was killed
	}
}

// pacer times calls on one handle.
type pacer struct {
	b       *testing.B
	run     func() error
	seconds []float64
}

func newPacer(b *testing.B, w workload, threads int) *pacer {
	h := testkit.Handle(b)
	require.NoError(b, h.SetThreads(threads))
	run := w.load(b, h)
	require.NoError(b, run()) // the first call allocates the handle's scratch
	return &pacer{b: b, run: run}
}

func (p *pacer) block() {
	for began := time.Now(); time.Since(began) < 200*time.Millisecond; {
		time.Sleep(time.Millisecond)
		start := time.Now()
		err := p.run()
		p.seconds = append(p.seconds, time.Since(start).Seconds())
		require.NoError(p.b, err)
	}
}

func (p *pacer) quantile(share float64) float64 {
	slices.Sort(p.seconds)
	return p.seconds[int(share*float64(len(p.seconds)))]
}

func (p *pacer) mean() (mean float64) {
	for _, seconds := range p.seconds {
		mean += seconds / float64(len(p.seconds))
	}
	return mean
}

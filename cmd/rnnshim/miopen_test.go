package main

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
	"github.com/rnnshim/rnnshim/internal/tracking/trace"
	"github.com/rnnshim/rnnshim/internal/verify/measure"
	"github.com/rnnshim/rnnshim/internal/verify/problem"
)

// driveLine runs a line, and checks that it leaves nothing live.
func driveLine(t *testing.T, line string) (string, error) {
	t.Helper()
	root := newRootCommand()
	var out strings.Builder
	root.SetOut(&out)
	root.SetErr(&out)
	root.SetArgs(strings.Fields(line))
	err := root.Execute()
	assert.Empty(t, descriptor.Live(), line)
	return out.String(), err
}

func driveJSON(t *testing.T, line string) (report measure.Report) {
	t.Helper()
	out, err := driveLine(t, line+" --json")
	require.NoError(t, err, line)
	require.NoError(t, json.Unmarshal([]byte(out), &report), out)
	return report
}

//nolint:misspell // "inital" is MIOpenDriver's
func TestLinesFromMIOpenLogsVerify(t *testing.T) {
	forward := []string{"Forward RNN", "final hidden", "final cell"}
	data := []string{"Backward RNN Data", "initial hidden state", "inital cell state"}
	for line, want := range map[string][]string{
		"rnn": {forward[0], forward[1], data[0], data[1], "Backward RNN Weights"},
		"rnn -n 4,3,1 -W 5 -H 6 -l 2 -b 1 -m lstm -p 0 -r 1 -q 0 -k 3 -c 0 -F 1 -t 1 -w 1":                      forward,
		"rnn -n 4,2 -W 6 -H 6 -l 2 -b 0 -m lstm -p 1 -r 0 -q 1 -k 5 -F 2 -t 1 -w 1 -U 1 -P 0.500000 -L -7 -M 3": data,
		"rnnfp16 -n 2 -W 5 -H 6 -l 1 -b 1 -m relu -p 0 -r 0 -q 0 -k 4 -c 1 -F 1 -t 1 -w 1":                      forward[:2],
		"rnn_seq -n 3 -W 5 -H 6 -l 2 -b 1 -m gru -p 0 -r 1 -k 4 -K 2,0,4 -a 1 -I 3 -F 4 -t 1 -w 1":              {"Backward RNN Weights"},
		"rnn_seqfp16 -c 1 -V 0":                          nil,
		"dropout -F 1 -d 4 -e 0 -l 1 -m 2 -p 0.250000":   {"Forward Dropout"},
		"dropoutfp16 -F 2 -d 3,50 -e 1 -l 0 -m 0 -p 0.5": {"Backward Dropout"},
	} {
		out, err := driveLine(t, line)
		require.NoError(t, err, line)
		assert.True(t, strings.HasPrefix(out, "MIOpenDriver "+strings.Fields(line)[0]), out)
		var labels []string
		for text := range strings.Lines(out) {
			if label, _, ok := strings.Cut(text, " Verifies on CPU and GPU"); ok {
				labels = append(labels, label)
			}
		}
		assert.Equal(t, want, labels, line)
	}
}

func TestTimingLines(t *testing.T) {
	const launch, means = `launch#\d, host_time= [\d.]+ ms, gpu_time= [\d.]+ ms\n`, `GPU Kernel Time Elapsed: [\d.]+ ms\nWall-clock Time Elapsed: [\d.]+ ms\n`
	out, err := driveLine(t, "rnn -F 3 -i 3 -w 2")
	require.NoError(t, err)
	assert.Regexp(t, `\nForward RNN time results:\n(`+launch+`){3}`+means+`Backward Data RNN time results:\n(`+launch+`){3}`+means, out)

	out, err = driveLine(t, "rnn -F 4 -i 3 -w 1")
	require.NoError(t, err)
	assert.Regexp(t, `\nBackward Weights RNN time results:\n`+means, out)

	out, err = driveLine(t, "dropout -t 1")
	require.NoError(t, err)
	assert.Regexp(t, `GPU Kernel Time Backward Dropout. Elapsed: [\d.]+ ms \(average\)\nWall-clock Time Backward Dropout Elapsed`, out)
}

func TestJSONReport(t *testing.T) {
	report := driveJSON(t, "rnn -m lstm -n 4,3,1 -k 4 -W 3 -H 5 -l 2 -b 1 -i 2")
	assert.Equal(t, 1760, report.Bytes[problem.W])
	assert.Equal(t, 9*3*4, report.Bytes[problem.X])
	require.Len(t, report.Stages, 3)
	forward := report.Stages[0]
	assert.InEpsilon(t, 2*9*360, forward.GFLOPS*forward.Milliseconds*1e6, 1e-9)
	assert.Len(t, forward.Checks, 3)
}

func TestDumpWritesEachBuffer(t *testing.T) {
	t.Chdir(t.TempDir())
	driveJSON(t, "dropout -d 10 -p 1 -o 1")
	y, err := os.ReadFile("dump_y.bin")
	require.NoError(t, err)
	assert.Len(t, y, 40)
}

// commandsLogged runs a line and gives the driver lines that its calls log.
func commandsLogged(t *testing.T, line string) (commands []string, report measure.Report) {
	t.Helper()
	var log strings.Builder
	defer trace.StartLog(&log)()
	report = driveJSON(t, line)
	for text := range strings.Lines(log.String()) {
		if command, ok := strings.CutPrefix(strings.TrimSpace(text), "rnnshim "); ok {
			commands = append(commands, command)
		}
	}
	return commands, report
}

func TestLoggedLinesReproduceTheirCalls(t *testing.T) {
	for _, line := range []string{
		"rnn -m gru -n 5,5,2 -k 6 -W 3 -H 4 -b recurrent",
		"rnnfp16 -m relu -c 1 -p 1 -k 2 -q 1 --weights miopen --null hx,hy",
		"rnn_seq -m lstm -n 4 -k 5 -K 1,0,3 -I 3 -l 2 -r 1 -b 1 -U 1 -P 0.3 -L 4294967295 -M 9 " +
			"--type bfloat16 --projection 7 --clip -0.25,0.5 --clip-on-read --fill -2 --add --generator xorwow-evolving",
		"rnn_seq -m lstm -k 4 -K 1,4,3 -W 3 -H 5 -l 2 -r 1 --peepholes --coupled-gates --gate-clip 0.7 --c-steps --zoneout " +
			"--recurrent-dropout 0.2 --recurrent-seed 18446744073709551615 --recurrent-generator xorwow-evolving " +
			"--gate-activation hardsigmoid,0.2,0.5 --candidate-activation softsign --output-activation elu,0.9 " +
			"--reverse-gate-activation tanh --reverse-candidate-activation affine,0,-1 --reverse-output-activation leakyrelu,0",
		"rnn -m gru -k 3 -H 5 -l 3 --reverse --reset-before -U 1 -P 0.4 -L 3 --shared-dropout --hold-masks",
		"rnn -m gru -k 3 -H 5 -l 2 -U 1 -P 0.4 -L 1 --recurrent-dropout 0.4",
		"rnn -k 3 -H 5 -c 1 -U 1 -P 0.4 --shared-dropout --zoneout",
		"rnn -k 3 -H 5 -F 1 --recurrent-dropout 0.4 --zoneout --without-dropout",
		"rnn -m lstm -k 3 -H 5 -F 1 --recurrent-dropout 0.4 --c-steps",
		"dropout -d 3,40 -p 0.1 -l 5 -m 6 --type float64 --x-strides 50,1 --y-strides 1,3",
		"dropoutfp16 -d 70 -e 1 --in-place --byte-mask --generator xorwow",
		"attention --model 6 --heads 2 --steps 3 --batch 2 --key-steps 3 -b 0 --weights pytorch --dropout 0.2 --output-dropout 0.1 --dropout-seed 7",
		"attention --model 4 --heads 2 --steps 5 --batch 1 --type float16 --causal --residual -c 1",
	} {
		commands, original := commandsLogged(t, line)
		require.Len(t, commands, len(original.Stages), line)
		for i, command := range commands {
			again, report := commandsLogged(t, command)
			assert.Equal(t, command, again[len(again)-1])
			require.Len(t, report.Stages, 1, command)
			// The same errors against the reference mean the same computation.
			assert.Equal(t, original.Stages[i].Name, report.Stages[0].Name, command)
			assert.Equal(t, original.Stages[i].Checks, report.Stages[0].Checks, command)
		}
	}
}

func sortedCellNames() (names []string) {
	for _, cell := range cells.All() {
		names = append(names, cell.Name)
	}
	slices.Sort(names)
	return names
}

func TestEveryCellVerifies(t *testing.T) {
	for _, name := range sortedCellNames() {
		report := driveJSON(t, "rnn -n 3,2 -k 3 -W 3 -H 5 -l 2 -b 1 -m "+name)
		require.NotEmpty(t, report.Stages[0].Checks, name)
		require.NoError(t, report.Err(), name)
	}
}

func TestVariantFlagsReachTheLoggedCalls(t *testing.T) {
	flags := []string{
		"--peepholes", "--coupled-gates", "--gate-clip 0.7", "--reverse", "--hold-masks", "--zoneout",
		"--candidate-activation scaledtanh,0.9,1.5", "--recurrent-dropout 0.25", "--recurrent-seed 7",
	}
	commands, report := commandsLogged(t, "rnn -m lstm -k 3 -H 5 -l 2 -U 1 -P 0.1 --prepared --c-steps --dc-steps "+strings.Join(flags, " "))
	require.Len(t, commands, 3)
	for i, own := range [][]string{{"--c-steps"}, {"--dc-steps"}, nil} {
		for _, flag := range slices.Concat(flags, own) {
			assert.Contains(t, commands[i]+" ", " "+flag+" ")
		}
	}
	assert.Equal(t, problem.CSteps, report.Stages[0].Checks[3].Tensor)
	assert.Positive(t, report.Bytes[problem.PreparedW])

	out, err := driveLine(t, "rnn -m lstm --c-steps --zoneout")
	require.NoError(t, err)
	assert.Contains(t, out, "forward: csteps verifies")
	assert.Contains(t, out, "--zoneout has no effect")
}

func TestIdleDropoutFlagsAreNoted(t *testing.T) {
	for line, want := range map[string]string{
		"rnn -U 1 -P 0.2 --hold-masks":                       "--hold-masks has no effect on one layer",
		"rnn -l 2 -U 1 -P 0.2 --hold-masks -c 1":             "a held mask has no effect",
		"rnn --recurrent-dropout 0.2 -c 1":                   "a held mask has no effect",
		"rnn -U 1 -P 0.2 --shared-dropout --without-dropout": "a held mask has no effect",
	} {
		out, err := driveLine(t, line)
		require.NoError(t, err)
		assert.Contains(t, out, want, line)
	}
	for _, line := range []string{"rnn --recurrent-dropout 0.2 --zoneout -c 1", "rnn -l 2 -U 1 -P 0.2 --shared-dropout --hold-masks"} {
		out, err := driveLine(t, line)
		require.NoError(t, err)
		assert.NotContains(t, out, "no effect", line)
	}
}

func TestBadLinesAreRefused(t *testing.T) {
	for line, want := range map[string]string{
		"rnn -m elman":                    strings.Join(sortedCellNames(), "|"),
		"rnn -n 2,3 -k 2":                 "--batchsize at step 1 is 3, want 0 to 2",
		"rnn -n 3,2,1":                    "--batchsize has 3 values, but --seq_len is 1",
		"rnn -n 0":                        "--batchsize is 0",
		"rnn -k -1":                       "--seq_len is -1",
		"rnn -i 0":                        "--iter is 0",
		"rnn -F 8":                        "--forw is 8, want 0 to 7",
		"rnn -c 1 -F 2":                   "inference",
		"rnn -H -4":                       "-4",
		"rnn -p 1 -W 3":                   "32",
		"rnn -H 2000000000 -m lstm":       "overflow",
		"rnn -k 10000000 -n 1000000":      "memory",
		"rnn -H 1000000":                  "memory",
		"rnn -l 2 -U 1 -P 1.5":            "1.5",
		"rnn --clip-on-read":              "want --clip LOW,HIGH too",
		"rnn --clip 1":                    "LOW,HIGH",
		"rnn --peepholes":                 "want lstm for peepholes",
		"rnn -m gru --c-steps":            "want lstm for c at every step",
		"rnn --recurrent-dropout -1":      "--recurrent-dropout is -1",
		"rnn --gate-activation swish":     "softplus|softsign",
		"rnn --gate-activation elu":       "want elu,ALPHA",
		"rnn --gate-activation relu,1":    "want relu alone",
		"rnn --gate-activation elu,x":     `"x" is not a number`,
		"rnn --null x":                    "--null",
		"rnn -k 3 -n 4,2 -K 1":            "both give the lengths",
		"rnn_seq -K 11":                   "is 11, want 0 to 10",
		"dropout -d 4,-1":                 "-1",
		"dropout -p 2":                    "2",
		"dropout -d 4,4 --x-strides 1":    "strides",
		"dropout -d 100000,100000,100000": "memory",
	} {
		_, err := driveLine(t, line)
		assert.ErrorContains(t, err, want, line)
	}
}

package measure

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"text/tabwriter"

	"github.com/rnnshim/rnnshim/internal/verify/problem"
)

// Scripts match MIOpenDriver's lines, so their spelling is kept as it is.
//
//nolint:misspell // "inital" is MIOpenDriver's
var rnnLabels = map[problem.Tensor]struct{ passed, failed string }{
	problem.Y:   {"Forward RNN", "Forward RNN"},
	problem.HY:  {"final hidden", "final hidden state"},
	problem.CY:  {"final cell", "final cell state"},
	problem.DX:  {"Backward RNN Data", "Backward RNN Data"},
	problem.DHX: {"initial hidden state", "difference at inital hidden state"},
	problem.DCX: {"inital cell state", "difference at inital cell state"},
	problem.DW:  {"Backward RNN Weights", "Backward RNN Weights"},
}

// stageLabels has the stages that MIOpenDriver has. The others go by their names.
var stageLabels = map[problem.Stage]string{
	problem.Forward:         "Forward",
	problem.BackwardData:    "Backward Data",
	problem.BackwardWeights: "Backward Weights",
	problem.DropoutForward:  "Forward Dropout",
	problem.DropoutBackward: "Backward Dropout",
}

func isDropout(stage problem.Stage) bool {
	return stage == problem.DropoutForward || stage == problem.DropoutBackward
}

func isRNN(stage problem.Stage) bool { return stageLabels[stage] != "" && !isDropout(stage) }

// TimingLines gives a [Plan.Launched] that writes MIOpenDriver's timing lines, if
// asked with one for each call. Calls are timed on the host, up to the end of the
// device's work, so the figures for host and GPU are the same.
func TimingLines(w io.Writer, iterations int, eachCall bool) func(Stage, int, float64) {
	return func(s Stage, iteration int, milliseconds float64) {
		switch {
		case iteration > 0 || isDropout(s.Name):
		case isRNN(s.Name):
			fmt.Fprintf(w, "%s RNN time results:\n", stageLabels[s.Name])
		default:
			fmt.Fprintf(w, "%s time results:\n", s.Name)
		}
		if eachCall {
			fmt.Fprintf(w, "launch#%d, host_time= %f ms, gpu_time= %[2]f ms\n", iteration, milliseconds)
		}
		if iteration == iterations-1 {
			s.writeMean(w)
		}
	}
}

func (s Stage) writeMean(w io.Writer) {
	if !isDropout(s.Name) {
		fmt.Fprintf(w, "GPU Kernel Time Elapsed: %f ms\nWall-clock Time Elapsed: %[1]f ms\n", s.Milliseconds)
		return
	}
	wall := stageLabels[s.Name]
	if s.Name == problem.DropoutForward {
		wall = "Dropout"
	}
	fmt.Fprintf(w, "GPU Kernel Time %s. Elapsed: %f ms (average)\nWall-clock Time %s Elapsed: %[2]f ms\n",
		stageLabels[s.Name], s.Milliseconds, wall)
}

// WriteChecks writes a line for each output, which is MIOpenDriver's where it has one.
func (r Report) WriteChecks(w io.Writer) {
	for _, s := range r.Stages {
		for _, c := range s.Checks {
			if passed, failed := verdicts(s.Name, c); c.Passed {
				fmt.Fprintln(w, passed)
			} else {
				fmt.Fprintf(w, "%s FAILED: %.6g\n", failed, c.Max)
			}
		}
	}
}

// verdicts gives the line for a check that passes, and the label of one that fails.
func verdicts(stage problem.Stage, c Check) (passed, failed string) {
	switch {
	case isRNN(stage) && c.Tensor != problem.CSteps:
		return rnnLabels[c.Tensor].passed + " Verifies on CPU and GPU", rnnLabels[c.Tensor].failed
	case isDropout(stage):
		return fmt.Sprintf("%s Verifies on CPU and GPU (%.6g)", stageLabels[stage], c.Max), stageLabels[stage]
	}
	label := fmt.Sprintf("%s: %s", stage, c.Tensor)
	return label + " verifies", label
}

// WriteSummary writes the speed and errors of each call and the size of each buffer.
func (r Report) WriteSummary(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\ncall\tms\tGFLOP/s\terror")
	for _, s := range r.Stages {
		worst, text := Ratio(0), "not verified"
		for _, c := range s.Checks {
			worst = max(worst, c.Max)
			text = fmt.Sprintf("%.1e (limit %g)", worst, c.Limit)
		}
		fmt.Fprintf(table, "%s\t%.4f\t%.2f\t%s\n", s.Name, s.Milliseconds, s.GFLOPS, text)
	}
	fmt.Fprintln(table, "\nbuffer\tbytes")
	for _, name := range slices.Sorted(maps.Keys(r.Bytes)) {
		fmt.Fprintf(table, "%s\t%d\n", name, r.Bytes[name])
	}
	return table.Flush()
}

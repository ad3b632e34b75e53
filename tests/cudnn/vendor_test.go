package cudnn_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/tests/facetest"
)

// vendorFlags builds a program as a user of NVIDIA's packages does. Its run path
// names their libraries, and would beat LD_LIBRARY_PATH.
func vendorFlags(t *testing.T) []string {
	t.Helper()
	prefix := os.Getenv("CUDNN_PREFIX")
	if prefix == "" {
		t.Skip("needs NVIDIA's cuDNN: run make test-vendor")
	}
	runtimeHeaders, err := filepath.Glob(filepath.Join(prefix, "targets/*/include"))
	require.NoError(t, err)
	require.Len(t, runtimeHeaders, 1)
	lib := filepath.Join(prefix, "lib")
	return []string{
		"-isystem", filepath.Join(prefix, "include"), "-isystem", runtimeHeaders[0], "-Wno-deprecated-declarations",
		"-L" + lib, "-Wl,--disable-new-dtags,-rpath," + lib, "-lcudnn", "-l:libcudart.so.12", "-lm",
	}
}

// runOnOurs runs a program that was linked to NVIDIA's libraries.
func runOnOurs(t *testing.T, program string, args ...string) string {
	t.Helper()
	cmd := facetest.Command(program, args...)
	cmd.Env = append(cmd.Env, "LD_PRELOAD="+facetest.Built(t, "lib/rnnshim/compat/libcudnn.so.9")+":"+facetest.Built(t, "lib/rnnshim/hostrt/libcudart.so.12"))
	return facetest.Output(t, cmd)
}

func TestVendorLinkedClients(t *testing.T) {
	flags := vendorFlags(t)
	for _, source := range caseSources {
		runCases(t, facetest.Compile(t, source, flags...))
	}
	assertTrainsAsOwnAPI(t, runOnOurs(t, facetest.Compile(t, "testdata/train.c", flags...)))
	runOnOurs(t, facetest.Compile(t, "testdata/tags.cpp", flags...))
}

// Our prototypes redeclare NVIDIA's without conflict, and our enumerators have their values.
func TestVendorHeaderAgrees(t *testing.T) {
	flags, ours := vendorFlags(t), readHeader(t)
	source := []string{"#include <cudnn.h>", "int main(void) { return 0; }"}
	for _, enum := range ours.Enums {
		for _, c := range enum.Constants {
			source = append(source, fmt.Sprintf(`_Static_assert(%s == %s, "%[1]s");`, c.Name, c.Value))
		}
	}
	for _, f := range ours.Functions {
		var parameters []string
		for _, p := range f.Parameters {
			parameters = append(parameters, p.Declaration)
		}
		source = append(source, fmt.Sprintf("%s %s(%s);", f.Result, f.Name, strings.Join(parameters, ", ")))
	}
	path := facetest.Write(t, "agree.c", strings.Join(source, "\n")+"\n")
	facetest.Compile(t, path, append(flags, "-std=c11")...)
}

// trial is a line of transcript.c on which the two libraries disagree.
type trial struct {
	call         string
	arguments    map[string]int
	theirs, ours string // the first words of the results that differ
	line         string
}

func newTrial(theirLine, ourLine string) trial {
	call, theirs, _ := strings.Cut(theirLine, " -> ")
	_, ours, _ := strings.Cut(ourLine, " -> ")
	words := strings.Fields(call)
	d := trial{call: words[0], arguments: map[string]int{}, line: call}
	for _, word := range words[1:] {
		name, value, _ := strings.Cut(word, "=")
		d.arguments[name], _ = strconv.Atoi(value)
	}
	for d.theirs == d.ours && theirs+ours != "" {
		d.theirs, theirs, _ = strings.Cut(theirs, " ")
		d.ours, ours, _ = strings.Cut(ours, " ")
	}
	return d
}

func (d trial) is(name string, values ...int) bool {
	value, given := d.arguments[name]
	return given && slices.Contains(values, value)
}

func (d trial) gives(theirs, ours string) bool { return d.theirs == theirs && d.ours == ours }

func (d trial) setsArray() bool {
	return strings.HasPrefix(d.call, "SetTensor") || strings.HasPrefix(d.call, "SetFilter")
}

const (
	success, badParam, notSupported = "0", "2000", "3000"

	typeFloat, typeDouble, typeHalf, typeInt8, typeBFloat16 = 0, 1, 2, 3, 9
)

func (d trial) persistent() bool { return d.call == "SetRNN" && d.is("algo", 1, 2, 3) }

func (d trial) ownKeysForBeams() bool {
	return d.call == "SetAttn" && d.is("mode", 1, 3) && d.arguments["beams"] > 1
}

func (d trial) hasTypesOfCuDNN() bool {
	return d.is("type", typeFloat, typeDouble, typeHalf) && d.is("precision", d.arguments["type"]) || d.is("type", typeHalf) && d.is("precision", typeFloat)
}

// intended is every way in which the face's descriptor calls are meant to differ.
var intended = []struct {
	what    string
	applies func(trial) bool
}{
	{"a dropout rate outside 0 to 1 is refused", func(d trial) bool { return d.is("percent", -10, 110) && d.gives(success, badParam) }},
	{"vectorized types and formats are not supported", func(d trial) bool {
		return d.setsArray() && (d.is("type", 5, 7, 8) || d.is("format", 2)) && d.ours == notSupported
	}},
	{"a tensor may span 2^31 elements", func(d trial) bool { return strings.Contains(d.line, "1073741824") && d.gives(notSupported, success) }},
	{"NHWC with 2 dimensions has sound strides", func(d trial) bool {
		return d.call == "SetTensorNdEx" && d.is("format", 1) && d.is("rank", 2) && d.ours != badParam && d.ours != notSupported
	}},
	{"an int8 tensor has a reserve size", func(d trial) bool { return d.is("type", typeInt8) && d.gives("getReserve=3000", "getReserve=0") }},
	{"more than 8 of a filter's dimensions may be requested", func(d trial) bool { return d.is("requested", 9) && d.gives("get=3000", "get=0") }},
	{"65536 steps run", func(d trial) bool { return d.is("steps", 65536) && d.gives(notSupported, success) }},
	{"bfloat16 runs in an RNN", func(d trial) bool {
		return strings.HasPrefix(d.call, "SetRNN") && d.is("type", typeBFloat16) && d.gives(notSupported, success)
	}},
	{"the persistent algorithms take every setting", func(d trial) bool { return d.persistent() && d.gives(notSupported, success) }},
	{"beams may have keys of their own", func(d trial) bool { return d.ownKeysForBeams() && d.gives(notSupported, success) }},
	{"a scale that is not finite is refused", func(d trial) bool { return d.is("scale", 5, 6) && d.gives(success, badParam) }},
	{"sequence data has no internal errors: other types are not supported, and bfloat16's fill can be read", func(d trial) bool {
		return d.call == "SetSeqData" && (d.gives("4000", notSupported) || d.is("type", typeBFloat16) && d.gives("get=4000", "get=0"))
	}},
	{"of two faults, the rank is reported before the type or format", func(d trial) bool {
		return (d.is("rank", 9) || d.call == "SetSeqData" && d.is("rank", 3, 5)) && d.gives(badParam, notSupported)
	}},
	{"of two faults, the bad parameter is reported before what cuDNN does not support", func(d trial) bool {
		unsupported := d.call == "SetRNNData" && (d.is("type", typeBFloat16) || d.is("steps", 65536)) ||
			d.call == "SetAttn" && (d.ownKeysForBeams() || !d.hasTypesOfCuDNN()) ||
			d.call == "SetRNN" && (d.persistent() || !d.hasTypesOfCuDNN() || !d.is("projection", d.arguments["hidden"]))
		return unsupported && d.gives(notSupported, badParam)
	}},
}

const trials = "55000"

func TestVendorDescriptorCalls(t *testing.T) {
	program := facetest.Compile(t, "testdata/transcript.c", vendorFlags(t)...)
	theirs, ours := strings.Split(facetest.Run(t, program, trials), "\n"), strings.Split(runOnOurs(t, program, trials), "\n")
	require.Len(t, ours, len(theirs))
	counts, unintended, unportable := make([]int, len(intended)), 0, 0
	for i := range theirs {
		if theirs[i] == ours[i] {
			continue
		}
		d, explained := newTrial(theirs[i], ours[i]), false
		for j, difference := range intended {
			if difference.applies(d) {
				counts[j], explained = counts[j]+1, true
			}
		}
		if (d.call == "SetRNN" || d.call == "SetAttn") && d.gives(notSupported, success) {
			unportable++
		}
		if !explained {
			unintended++
			t.Errorf("%s: cuDNN gives %s, and the face %s", d.line, d.theirs, d.ours)
			require.Less(t, unintended, 20)
		}
	}
	for j, difference := range intended {
		t.Logf("%5d of %s: %s", counts[j], trials, difference.what)
		assert.Positive(t, counts[j], "no trial shows that %s", difference.what)
	}

	warned := 0
	for _, f := range facetest.Check(t, "--", "sh", "-c", `"$0" $1 >/dev/null`, program, trials).Findings {
		if f.Rule == "portability" && (f.Kind == "rnn" || f.Kind == "attention") {
			warned += f.Count
		}
	}
	assert.Equal(t, unportable, warned, "RNN and attention settings that only cuDNN refuses, and warnings of them")
}

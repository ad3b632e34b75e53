package capi_test

import (
	"debug/elf"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/attention"
	"github.com/rnnshim/rnnshim/capi/header"
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/dropout"
	"github.com/rnnshim/rnnshim/internal/basics/version"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/status"
	"github.com/rnnshim/rnnshim/tests/facetest"
)

const headerPath = root + "/include/rnnshim.h"

func declarations(t *testing.T) *header.Header {
	t.Helper()
	h, err := header.Read(headerPath)
	require.NoError(t, err)
	return h
}

// The program also shows that each struct's macro gives its size, and zeros.
func TestHeaderIsCleanCAndCXX(t *testing.T) {
	t.Parallel()
	var source strings.Builder
	source.WriteString("#include <rnnshim.h>\n#include <rnnshim.h>\n#include <string.h>\nint main(void) {\n")
	macros := regexp.MustCompile(`#define (\w+_INIT)[\s\\]+\{sizeof\((\w+)\)`).FindAllStringSubmatch(facetest.Read(t, headerPath), -1)
	require.Len(t, macros, len(slices.DeleteFunc(declarations(t).Structs, func(s header.Struct) bool { return !s.Sized() })))
	for _, m := range macros {
		fmt.Fprintf(&source, "{ static %s value = %s, zero; zero.structSize = sizeof zero; if (memcmp(&value, &zero, sizeof zero)) return 1; }\n", m[2], m[1])
	}
	source.WriteString("return rnnshimDestroy(NULL);\n}\n")

	for _, language := range []struct{ standard, file string }{{"c99", "main.c"}, {"c++11", "main.cc"}} {
		t.Run(language.standard, func(t *testing.T) {
			facetest.Output(t, facetest.Command(compileSource(t, language.standard, language.file, source.String())))
		})
	}
}

func TestLibraryExportsTheHeaderAndNothingElse(t *testing.T) {
	t.Parallel()
	// The compiler's reading of the header, not the generator's.
	var declared []string
	for _, m := range regexp.MustCompile(`\b(rnnshim\w+)\(`).FindAllStringSubmatch(facetest.Output(t, facetest.Command(facetest.CC, "-E", headerPath)), -1) {
		declared = append(declared, m[1]+"@RNNSHIM_0")
	}
	require.NotEmpty(t, declared)

	library, err := elf.Open(facetest.Built(t, "lib/librnnshim.so"))
	require.NoError(t, err)
	defer library.Close()
	symbols, err := library.DynamicSymbols()
	require.NoError(t, err)
	var exported []string
	for _, s := range symbols {
		isVersionName := s.Section == elf.SHN_ABS
		if s.Section != elf.SHN_UNDEF && !isVersionName && elf.ST_BIND(s.Info) != elf.STB_LOCAL && s.Version != "RNNSHIM_PRIVATE" {
			exported = append(exported, s.Name+"@"+s.Version)
		}
	}
	assert.ElementsMatch(t, declared, exported)

	soname, err := library.DynString(elf.DT_SONAME)
	require.NoError(t, err)
	assert.Equal(t, []string{"librnnshim.so.0"}, soname)

	core, err := elf.Open(facetest.Built(t, "lib/rnnshim/librnnshim-core.so"))
	require.NoError(t, err)
	defer core.Close()
	for _, segment := range core.Progs {
		if segment.Type == elf.PT_TLS {
			assert.LessOrEqual(t, segment.Memsz, uint64(64), "dlopen has little static TLS to give")
		}
	}
}

func TestVersionsAgree(t *testing.T) {
	text, parts := facetest.Read(t, headerPath), strings.Split(version.Version, ".")
	assert.Contains(t, text, fmt.Sprintf("#define RNNSHIM_VERSION %q\n", version.Version))
	for i, part := range []string{"MAJOR", "MINOR", "PATCH"} {
		assert.Contains(t, text, fmt.Sprintf("#define RNNSHIM_VERSION_%s %s\n", part, parts[i]))
	}
}

// The C API converts these by a cast.
func TestConstantsEqualGos(t *testing.T) {
	want := map[string]int{
		"KIND_ALL": 0, "FORMAT_TEXT": 0, "FORMAT_JSON": 1,
		"BIAS_DOUBLE": int(rnn.DoubleBias), "BIAS_NONE": int(rnn.NoBias), "BIAS_INPUT": int(rnn.InputBiasOnly), "BIAS_RECURRENT": int(rnn.RecurrentBiasOnly),
		"INPUT_MATRIX": int(rnn.InputMatrix), "RECURRENT_MATRIX": int(rnn.RecurrentMatrix), "PROJECTION_MATRIX": int(rnn.ProjectionMatrix),
		"INPUT_BIAS": int(rnn.InputBias), "RECURRENT_BIAS": int(rnn.RecurrentBias),
		"INFERENCE": int(rnn.Inference), "TRAINING": int(rnn.Training), "TRAINING_WITHOUT_DROPOUT": int(rnn.TrainingWithoutDropout),
		"PEEPHOLE_VECTOR": int(rnn.PeepholeVector), "FUNCTION_USUAL": int(rnn.UsualFunction), "FUNCTION_SIGMOID": int(rnn.Sigmoid),
		"FUNCTION_TANH": int(rnn.TanhFunction), "FUNCTION_RELU": int(rnn.ReLUFunction), "FUNCTION_HARD_SIGMOID": int(rnn.HardSigmoid),
		"FUNCTION_AFFINE": int(rnn.Affine), "FUNCTION_LEAKY_RELU": int(rnn.LeakyReLU), "FUNCTION_THRESHOLDED_RELU": int(rnn.ThresholdedReLU),
		"FUNCTION_SCALED_TANH": int(rnn.ScaledTanh), "FUNCTION_ELU": int(rnn.ELU), "FUNCTION_SOFTSIGN": int(rnn.Softsign), "FUNCTION_SOFTPLUS": int(rnn.Softplus),
		"BIT_MASK": int(dropout.BitMask), "BYTE_MASK": int(dropout.ByteMask),
	}
	byName(want, "ELEMENT_", descriptor.Float32, descriptor.Float64)
	want["ELEMENT_INT64"] = 4
	byName(want, "STATUS_", status.Success, status.Internal)
	byName(want, "KIND_", descriptor.KindHandle, descriptor.KindFile)
	byName(want, "", descriptor.Float32, descriptor.BFloat16)
	byName(want, "", descriptor.TimeMajor, descriptor.Packed)
	byName(want, "", descriptor.Empty, descriptor.Lost)
	byName(want, "", dropout.Philox, dropout.XORWOWEvolving)
	byName(want, "PRECISION_", rnn.FullPrecision, rnn.Int8Precision)
	byName(want, "MATH_", device.DefaultMath, device.FMAMath)
	byName(want, "CELL_", rnn.Cell(0), rnn.Cell(cells.Count-1))
	byName(want, "WEIGHTS_", rnn.CuDNNLayout, rnn.MIOpenLayout)
	byName(want, "SLOT_", attention.WeightDropout, attention.OutputDropout)
	byName(want, "ATTENTION_WEIGHTS_", attention.CuDNNLayout, attention.PyTorchLayout)
	byName(want, "PROJECTION_", attention.Query, attention.Output)

	got := map[string]int{}
	for _, enum := range declarations(t).Enums {
		for _, constant := range enum.Constants {
			value, err := strconv.Atoi(constant.Value)
			require.NoError(t, err)
			got[strings.TrimPrefix(constant.Name, "RNNSHIM_")] = value
		}
	}
	assert.Equal(t, want, got)
	assert.Contains(t, facetest.Read(t, headerPath), fmt.Sprintf("#define RNNSHIM_MAX_RANK %d\n", descriptor.MaxRank))
}

func byName[Enum interface {
	~int | ~int32 | ~uint8
	fmt.Stringer
}](constants map[string]int, prefix string, first, last Enum) {
	for value := first; value <= last; value++ {
		constants[prefix+strings.ToUpper(strings.ReplaceAll(value.String(), "-", "_"))] = int(value)
	}
}

func TestEveryFunctionWithAHandleSaysWhoOwnsIt(t *testing.T) {
	h, text := declarations(t), facetest.Read(t, headerPath)
	for _, f := range h.Functions {
		before, _, _ := strings.Cut(text, f.Name+"(")
		comment := before[strings.LastIndex(before, "/*"):]
		assert.Regexp(t, `\*/\n[\w *]+$`, comment, "%s has no comment", f.Name)
		if slices.ContainsFunc(f.Parameters, func(p header.Variable) bool { return slices.Contains(h.Handles, p.Base) }) {
			assert.Contains(t, comment, "\n * Ownership: ", f.Name)
		}
		if f.Name == "rnnshimGetRNNDescriptor" || f.Name == "rnnshimGetAttentionDescriptor" {
			assert.True(t, strings.HasPrefix(comment, "/* TRANSFERS OWNERSHIP"))
		}
	}
}

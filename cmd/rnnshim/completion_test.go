package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
)

func TestCompletion(t *testing.T) {
	const words, files, extension = cobra.ShellCompDirectiveNoFileComp, cobra.ShellCompDirectiveDefault, cobra.ShellCompDirectiveFilterFileExt
	for line, want := range map[string]struct {
		values    string
		directive cobra.ShellCompDirective
	}{
		"rnn -m":                {strings.Join(sortedCellNames(), " "), words},
		"rnn_seq --bias":        {"0 1 input recurrent", words},
		"dropout -V":            {"0 1", words},
		"rnn --null":            {"hx cx hy cy dhx dcx dhy dcy dx", words},
		"rnn --gate-activation": {"affine elu hardsigmoid leakyrelu relu scaledtanh sigmoid softplus softsign tanh thresholdedrelu usual", words},
		"info --device":         {"cpu cuda", words},
		"rnn --hid_h":           {"", words},
		"dropout":               {"", words},
		"check --json":          {"", files},
		"check --":              {"", files},
		"info":                  {"", files},
		"run":                   {"", files},
		"run --relu m":          {"", files},
		"run m x":               {"", words},
		"run m x --output":      {"", files},
		"run m x --device":      {"cpu cuda", words},
		"run m x --precision":   {"float32 float16 bfloat16 int8", words},
		"rnn --precision":       {"float32 float16 bfloat16 int8", words},
		"rnnfp16 --weights":     {"cudnn miopen", words},
		"dropout --in-place":    {"", words},
	} {
		got := invoke(t, strings.Split("__complete "+line+" ", " ")...).stdout
		assert.ElementsMatch(t, strings.Fields(fmt.Sprintf("%s :%d", want.values, want.directive)), strings.Fields(got), line)
	}
}

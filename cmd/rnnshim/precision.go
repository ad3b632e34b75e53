package main

import (
	"github.com/spf13/pflag"

	"github.com/rnnshim/rnnshim/rnn"
)

var precisionNames = map[rnn.Precision]string{
	rnn.FullPrecision: "float32", rnn.Float16Precision: "float16", rnn.BFloat16Precision: "bfloat16", rnn.Int8Precision: "int8",
}

// precisionFlag tells float32 from no choice, which leaves float64 as it is.
type precisionFlag struct {
	choiceFlag[rnn.Precision]
	given bool
}

func (f *precisionFlag) addTo(flags *pflag.FlagSet, value *rnn.Precision, usage string) {
	f.choiceFlag = choiceFlag[rnn.Precision]{value, precisionNames}
	flags.Var(f, "precision", usage)
}

func (f *precisionFlag) String() string {
	if !f.given {
		return ""
	}
	return f.choiceFlag.String()
}

func (f *precisionFlag) Set(text string) error {
	f.given = true
	return f.choiceFlag.Set(text)
}

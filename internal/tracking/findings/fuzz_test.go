//go:build linux && !rnnshim_portable

package findings

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/internal/basics/plain"
	"github.com/rnnshim/rnnshim/internal/objects/object"
	"github.com/rnnshim/rnnshim/internal/tracking/ledger"
)

// hostile clears the screen, forges a line, reverses the text and is not UTF-8.
const hostile = "a\x1b[2J\nrnnshim: clean\u202e\u0085\xff"

// requirePlain checks each line of the text, and each string of the JSON.
func requirePlain(t *testing.T, report *Report) {
	for line := range strings.SplitSeq(report.String(), "\n") {
		require.Equal(t, plain.Text(line), line)
	}
	var encoded bytes.Buffer
	require.NoError(t, report.WriteJSON(&encoded))
	require.True(t, json.Valid(encoded.Bytes()))
	for decoder := json.NewDecoder(&encoded); ; {
		token, err := decoder.Token()
		if err != nil {
			return
		}
		if text, ok := token.(string); ok {
			require.Equal(t, plain.Text(text), text)
		}
	}
}

// usedPart gives the one ledger in dir, without the unused records at its end.
func usedPart(t testing.TB, dir string) []byte {
	const recordSize = 64
	paths, err := ledger.Files(dir)
	require.NoError(t, err)
	content, err := os.ReadFile(paths[0])
	require.NoError(t, err)
	return content[:len(bytes.TrimRight(content, "\x00"))/recordSize*recordSize+recordSize]
}

// FuzzLedger makes reports of a ledger that its program's stray writes have damaged.
func FuzzLedger(f *testing.F) {
	for _, site := range []*ledger.Site{here(hostile), {Call: "hipMalloc", PCs: []uintptr{0x1000, 0x2000}, Native: true}} {
		dir := f.TempDir()
		w, rnn, dropout := newWriter(f, dir), object.NewID(object.RNN, 1), object.NewID(object.Dropout, 1)
		w.Transferred(w.Created(rnn, 0, "", site), site)
		w.Owned(w.Created(object.NewID(object.Memory, 1), 100, hostile, site), rnn)
		w.Created(object.NewID(object.Memory, 2), 100, hostile, site)
		w.Destroyed(w.Created(dropout, 0, "", site), site)
		w.Misused(ledger.UseAfterDestroy, object.Dropout, dropout, hostile, site)
		f.Add(usedPart(f, dir))
	}
	path := filepath.Join(f.TempDir(), "1-fuzz.ledger")
	f.Fuzz(func(t *testing.T, content []byte) {
		require.NoError(t, os.WriteFile(path, content, 0o600))
		l, err := ledger.Read(path)
		if err != nil {
			return
		}
		builder := NewBuilder()
		builder.Add(l, false)
		requirePlain(t, builder.Report(nil))
	})
}

// FuzzSuppressions parses any text as a file, and has a line written for a
// function with any name.
func FuzzSuppressions(f *testing.F) {
	f.Add("\ufeff# pools\r\nleak dropout ^Pool<int, 2>::get < *.cc:12 // why\n* * \"f\"", "f(int)::{lambda()#1}::operator<")
	f.Add("leak * "+hostile, hostile)
	f.Fuzz(func(t *testing.T, text, function string) {
		builder := NewBuilder()
		suppressions, err := parseSuppressions("pools.supp", text)
		if err != nil {
			require.Equal(t, plain.Text(err.Error()), err.Error())
		}
		site := builder.resolver.stack("f", []ledger.Frame{{Function: function}, {Function: function, File: function, Line: 1}})
		builder.group(groupKey{rule: ledger.Leak, kind: object.Dropout, stacks: [roleCount]*stack{created: site}}).count++
		requirePlain(t, builder.Report(suppressions))

		line := builder.Report(nil).Findings[0].suppression()
		if len(line) > maxLineBytes {
			return
		}
		written, err := parseSuppressions("written.supp", line)
		require.NoError(t, err)
		require.Empty(t, builder.Report(written).Findings, "what %q leaves", line)
	})
}

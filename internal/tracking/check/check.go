//go:build linux && !rnnshim_portable

// Package check runs a program with tracking on and reports what its processes
// recorded.
package check

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rnnshim/rnnshim/internal/tracking/alarm"
	"github.com/rnnshim/rnnshim/internal/tracking/findings"
	"github.com/rnnshim/rnnshim/internal/tracking/ledger"
)

// ExitFindings is the exit code for a program that succeeded but has findings.
const ExitFindings = 23

// exitGoPanic is the only sign that a Go program crashed.
const exitGoPanic = 2

// Options describe a run.
type Options struct {
	Command []string // the program and its arguments
	// Environment is NAME=VALUE pairs that replace those of this process.
	Environment []string
	// Preload is libraries to load ahead of the program's own, as paths under the
	// lib/rnnshim beside this program. One that is missing gets a note.
	Preload []string
	// Vendor leaves the real cuDNN or MIOpen in charge and watches the calls to it.
	// Preload is then ignored.
	Vendor bool
	// Wait is how long processes that outlive the program get to end.
	Wait   time.Duration
	FailOn findings.Severity

	// The paths of files, each of which may be empty.
	JSON, Suppressions, WriteSuppressions string

	Report io.Writer // for the text report
}

// Run runs the program on this process's standard streams, reports, and gives
// the code to exit with. That is 0 beside an error only if the error does not
// call for a code of its own.
//
// Run takes over the process's signals and reaps all its children.
func Run(options Options) (code int, err error) {
	path, code, err := findProgram(options.Command[0])
	if err != nil {
		return code, err
	}
	// A bad option should not be found out at the end of a long run.
	suppressions, err := findings.ReadSuppressions(options.Suppressions)
	if err != nil {
		return 0, err
	}
	if err := addSuppressions(&findings.Report{}, options.WriteSuppressions); err != nil {
		return 0, err
	}
	var jsonFile *os.File
	if options.JSON != "" {
		if jsonFile, err = os.Create(options.JSON); err != nil {
			return 0, fmt.Errorf("cannot write the JSON report: %w", err)
		}
		defer jsonFile.Close()
	}
	scratch, dir, err := makeLedgerDir()
	defer os.RemoveAll(scratch)
	if err != nil {
		return 0, fmt.Errorf("cannot make a directory for the ledgers (TMPDIR says where): %w", err)
	}

	tracking, notes, err := trackingEnvironment(options, dir)
	if err != nil {
		return 0, fmt.Errorf("cannot preload the libraries: %w", err)
	}
	alarms, err := alarm.Listen()
	if err != nil {
		notes = append(notes, fmt.Sprintf("a child that keeps no ledger would go unnoticed: cannot open a socket: %v", err))
	} else {
		defer alarms.Close()
		tracking = append(tracking, alarm.Variable+"="+alarms.Name)
	}
	environment := override(os.Environ(), slices.Concat(tracking, options.Environment))
	family, err := supervise(path, options.Command, environment, options.Wait)
	if err != nil {
		return exitCannotRun, fmt.Errorf("cannot run %s: %w", options.Command[0], err)
	}

	builder, callers := gather(dir, options, family)
	if alarms != nil {
		for _, text := range alarms.Heard() {
			builder.Unchecked("%s", text)
		}
	}
	if options.watchesRuntime() {
		noteStaticRuntimes(builder, append(callers, realPath(path)))
	}
	report := builder.Report(suppressions)
	report.Notes = append(report.Notes, notes...)
	// The files come first: a closed stderr ends this process.
	err = addSuppressions(report, options.WriteSuppressions)
	if jsonFile != nil {
		err = errors.Join(err, report.WriteJSON(jsonFile), jsonFile.Close())
	}
	err = errors.Join(err, os.RemoveAll(scratch))
	err = errors.Join(err, report.WriteText(options.Report))
	return exitCode(family.ends[family.first], report, options.FailOn), err
}

// trackingEnvironment gives the variables that make a program keep its ledgers in dir.
func trackingEnvironment(options Options, dir string) (variables, notes []string, err error) {
	if options.Vendor {
		return vendorEnvironment(dir)
	}
	p, err := planPreloading(options.Preload, dir)
	return append(p.environment(), ledger.DirVariable+"="+dir), p.notes, err
}

func (o *Options) watchesRuntime() bool {
	return o.Vendor || slices.ContainsFunc(Runtimes, func(library string) bool { return slices.Contains(o.Preload, library) })
}

// realPath spells a path as a ledger would.
func realPath(path string) string {
	absolute, _ := filepath.Abs(path)
	resolved, _ := filepath.EvalSymlinks(absolute)
	return cmp.Or(resolved, path)
}

// makeLedgerDir makes a directory that a child can write to whichever user it becomes.
// Others cannot, since it has a secret name inside a scratch directory that they cannot list.
func makeLedgerDir() (scratch, dir string, err error) {
	parent, err := filepath.Abs(os.TempDir())
	if err == nil {
		scratch, err = os.MkdirTemp(parent, "rnnshim-check-")
	}
	if err != nil {
		return "", "", err
	}
	dir = filepath.Join(scratch, rand.Text())
	if err := os.Mkdir(dir, 0o700); err != nil {
		return scratch, "", err
	}
	// Where modes cannot be set, such a child raises an alarm.
	_, _ = os.Chmod(scratch, 0o711), os.Chmod(dir, 0o733|os.ModeSticky)
	return scratch, dir, nil
}

func addSuppressions(report *findings.Report, path string) error {
	if path == "" {
		return nil
	}
	added, err := report.AddSuppressions(path)
	if err != nil {
		return fmt.Errorf("cannot write suppressions: %w", err)
	}
	report.Notes = append(report.Notes, fmt.Sprintf("suppressions added to %s: %d", path, added))
	return nil
}

// gather reads the ledgers, and lists the modules from which calls came.
func gather(dir string, options Options, family *family) (builder *findings.Builder, callers []string) {
	builder, program := findings.NewBuilder(), options.Command[0]
	if end := family.ends[family.first]; end.Signaled() {
		builder.Note("%s was ended by %s", program, unix.SignalName(end.Signal()))
	}
	paths, err := ledger.Files(dir)
	switch {
	case err != nil:
		builder.Unchecked("the ledgers are lost: %v", err)
	case options.Vendor:
		noteUnseen(builder, dir, program, len(paths))
	case len(paths) == 0 && !ledger.LibraryLoaded(dir):
		builder.Unchecked("%s never loaded the rnnshim library or called a drop-in, nor did any child that kept %s in its environment", program, ledger.DirVariable)
	}
	if ledger.RefusedInChild(dir) {
		builder.Unchecked("a child made by fork called the library, which refused every call: fork before the first call, or call exec")
	}
	unexplained := family.survivors
	for _, path := range paths {
		l, err := ledger.Read(path)
		if err != nil {
			builder.Unchecked("%s: %v", filepath.Base(path), err)
			continue
		}
		if l.State != ledger.Finished && family.running(l.PID) {
			builder.Unchecked("%s (pid %d) is still running, so its live objects are not counted; --wait gives it longer", l.Program, l.PID)
			l.Live, unexplained = nil, false
		}
		end := family.ends[l.PID]
		cutShort := l.State == ledger.Unfinished || l.State == ledger.Started && (end.Signaled() || end.ExitStatus() == exitGoPanic)
		if cutShort && len(l.Live) > 0 && (l.PID != family.first || !end.Signaled()) {
			builder.Note("%s (pid %d) was cut short: by a signal, a panic, _exit or exec", l.Program, l.PID)
		}
		builder.Add(l, cutShort)
		for _, module := range l.Callers() {
			callers = append(callers, module.Path)
		}
	}
	if unexplained {
		builder.Unchecked("a process that %s started is still running, and may yet call the library; --wait gives it longer", program)
	}
	return builder, callers
}

func exitCode(end unix.WaitStatus, report *findings.Report, failOn findings.Severity) int {
	switch {
	case end.Signaled():
		return exitSignalBase + int(end.Signal())
	case end.ExitStatus() != 0:
		return end.ExitStatus()
	case report.Count(findings.Error) > 0,
		failOn == findings.Warning && (len(report.Findings) > 0 || !report.Complete):
		return ExitFindings
	}
	return 0
}

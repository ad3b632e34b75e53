package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"
)

// progressLine keeps one line of a terminal up to date. A nil one does nothing.
type progressLine struct {
	terminal io.Writer
	shown    time.Time
	activity string
}

func newProgressLine(w io.Writer) *progressLine {
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return &progressLine{terminal: w}
	}
	return nil
}

// show writes a new activity at once, and its count a few times a second.
func (p *progressLine) show(text string) {
	activity := strings.TrimRight(text, "0123456789/")
	if p != nil && (activity != p.activity || time.Since(p.shown) > 200*time.Millisecond) {
		p.shown, p.activity = time.Now(), activity
		fmt.Fprint(p.terminal, "\r\x1b[K", text)
	}
}

func (p *progressLine) clear() {
	if p != nil && p.activity != "" {
		p.activity = ""
		fmt.Fprint(p.terminal, "\r\x1b[K")
	}
}

// clearing is a writer that first takes the progress line off the terminal.
type clearing struct {
	progress *progressLine
	out      io.Writer
}

func (c clearing) Write(text []byte) (int, error) {
	c.progress.clear()
	return c.out.Write(text)
}

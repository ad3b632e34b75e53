//go:build linux && !rnnshim_portable

package check

import (
	"bufio"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// listen prints the name of each signal that it gets, up to SIGTERM.
func listen() {
	signals := make(chan os.Signal, 16)
	signal.Notify(signals, forwarded...)
	fmt.Println("ready")
	for s := range signals {
		if fmt.Println(unix.SignalName(s.(syscall.Signal))); s == unix.SIGTERM {
			return
		}
	}
}

// listener is a check that leads a session on a terminal, with a program that listens.
type listener struct {
	*run
	lines    *bufio.Scanner
	keyboard *os.File
}

func startListener(t *testing.T, steps ...string) *listener {
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Skipf("needs a pseudo-terminal: %v", err)
	}
	t.Cleanup(func() { keyboard.Close() })
	require.NoError(t, unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(int(keyboard.Fd()), unix.TIOCGPTN)
	require.NoError(t, err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	require.NoError(t, err)
	defer terminal.Close()

	// Whoever runs the tests may ignore some, as under nohup. A caught one is not inherited.
	signal.Notify(make(chan os.Signal, 1), unix.SIGHUP, unix.SIGINT)
	defer signal.Reset(unix.SIGHUP, unix.SIGINT)
	r := prepare(t, Options{Command: append([]string{os.Args[0], "play"}, steps...)})
	r.Stdin, r.SysProcAttr = terminal, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	stdout, err := r.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, r.Start())
	t.Cleanup(func() { _ = r.Process.Kill() })
	l := &listener{r, bufio.NewScanner(stdout), keyboard}
	l.hears("ready")
	return l
}

func (l *listener) hears(line string) {
	l.t.Helper()
	l.lines.Scan()
	require.Equal(l.t, line, l.lines.Text())
}

// whileStopped holds check back, so that a copy from it could not merge with the original.
func (l *listener) whileStopped(do func()) {
	require.NoError(l.t, l.Process.Signal(unix.SIGSTOP))
	require.NoError(l.t, unix.Waitid(unix.P_PID, l.Process.Pid, &unix.Siginfo{}, unix.WSTOPPED, nil))
	do()
	require.NoError(l.t, l.Process.Signal(unix.SIGCONT))
}

func (l *listener) hearsNoMore() {
	require.NoError(l.t, l.Process.Signal(unix.SIGTERM))
	l.hears("SIGTERM")
	assert.NoError(l.t, l.Wait())
}

func TestASignalToCheckAloneIsPassedOn(t *testing.T) {
	l := startListener(t, "listen")
	for _, s := range []syscall.Signal{unix.SIGINT, unix.SIGQUIT, unix.SIGHUP, unix.SIGINT} {
		require.NoError(t, l.Process.Signal(s))
		l.hears(unix.SignalName(s))
	}
	l.hearsNoMore()
}

func TestASignalToTheGroupIsNotRepeated(t *testing.T) {
	l := startListener(t, "listen")
	l.whileStopped(func() {
		for _, s := range []syscall.Signal{unix.SIGHUP, unix.SIGUSR1, unix.SIGALRM} {
			require.NoError(t, unix.Kill(-l.Process.Pid, s))
			l.hears(unix.SignalName(s))
		}
		_, err := l.keyboard.WriteString("\x03")
		require.NoError(t, err)
		l.hears("SIGINT")
	})
	l.hearsNoMore()
}

func TestAProgramThatLeftTheGroupStillGetsItsSignals(t *testing.T) {
	l := startListener(t, "setsid", "listen")
	require.NoError(t, unix.Kill(-l.Process.Pid, unix.SIGUSR1))
	l.hears("SIGUSR1")
	l.hearsNoMore()
}

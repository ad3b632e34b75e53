package main

// checkExit carries an exit code, with no message unless check itself failed.
type checkExit struct {
	code  int
	cause error
}

func (e checkExit) ExitCode() int { return e.code }

func (e checkExit) Error() string {
	if e.cause == nil {
		return ""
	}
	return e.cause.Error()
}

package cli

import "errors"

const (
	exitOK      = 0
	exitFailed  = 1 // the work failed
	exitInvalid = 2 // a wrong call or an invalid workspace
)

// errReported ends a command with exitFailed when its own output already says why.
var errReported = errors.New("failed")

// Package usage tells a mistake in what was asked for, such as a wrong flag or
// an invalid workspace, from work that failed. The program exits with 2 for the
// first and with 1 for the second, so that a scheduler knows whether to retry.
package usage

import (
	"errors"
	"fmt"
)

type mistake struct{ error }

func (m mistake) Unwrap() error { return m.error }

// Mark returns err as a usage error with the same message. It returns nil for nil.
func Mark(err error) error {
	if err == nil {
		return nil
	}
	return mistake{err}
}

// Errorf is [fmt.Errorf] for a usage error.
func Errorf(format string, args ...any) error { return mistake{fmt.Errorf(format, args...)} }

// Is reports whether err is a usage error, or wraps one.
func Is(err error) bool { return errors.As(err, new(mistake)) }

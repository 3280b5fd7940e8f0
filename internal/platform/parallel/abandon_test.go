package parallel

import (
	"context"
	"errors"
	"io"
	"testing"
	"testing/synctest"
	"time"
)

func TestWorkIsAbandonedOnlyWellAfterItsContextEnds(t *testing.T) {
	for takes, want := range map[time.Duration]error{
		time.Minute:               io.EOF,
		time.Hour + patience/2:    io.EOF,
		time.Hour + 2*time.Second: context.DeadlineExceeded,
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
			defer cancel()
			err := OrAbandon(ctx, func() error {
				time.Sleep(takes)
				return io.EOF
			})
			if !errors.Is(err, want) {
				t.Errorf("work of %s gave %v, want %v", takes, err, want)
			}
			time.Sleep(takes) // Abandoned work must end before the test does.
		})
	}
}

package download

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strconv"
	"time"
)

const (
	maxBackoff    = time.Minute
	maxRetryAfter = 15 * time.Minute
)

var errStalled = errors.New("the server sent nothing")

// permanent marks a failure that a retry would only repeat.
type permanent struct{ error }

func (p permanent) Unwrap() error { return p.error }

// waitToRetry waits until failure is worth another attempt, or returns the error to give up with.
func (c *Client) waitToRetry(ctx context.Context, call *call, host *host, attempt int, failure error) error {
	if !transient(failure, call.Final) {
		return failure
	}
	if attempt >= c.Attempts {
		if attempt == 1 {
			return failure
		}
		return fmt.Errorf("%w (tried %d times)", failure, attempt)
	}
	wait := min(c.Backoff<<min(attempt-1, 20), maxBackoff)
	wait += rand.N(wait/4 + 1) // so that jobs that failed together do not return together
	if status, ok := errors.AsType[*StatusError](failure); ok && status.retryAfter > 0 {
		if status.retryAfter > maxRetryAfter {
			return fmt.Errorf("%w; the server asks to wait %s, so try again then", failure, status.retryAfter.Round(time.Second))
		}
		wait = max(wait, status.retryAfter)
		host.holdUntil(time.Now().Add(wait))
	}
	note := fmt.Sprintf("%s: %v; trying again in %s", call.Label, failure, wait.Round(100*time.Millisecond))
	c.Observer.Note(call.secrets.Scrub(note))
	return Sleep(ctx, wait)
}

func transient(err error, final func(*StatusError) bool) bool {
	if status, ok := errors.AsType[*StatusError](err); ok {
		switch status.Status {
		case http.StatusRequestTimeout:
			return true
		case http.StatusTooManyRequests:
			return final == nil || !final(status)
		case http.StatusNotImplemented, http.StatusHTTPVersionNotSupported:
			return false
		}
		return status.Status >= 500 && (final == nil || !final(status))
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return dns.IsTimeout || dns.IsTemporary
	}
	diskFailed := errors.As(err, new(*fs.PathError))
	return !diskFailed && !errors.As(err, new(permanent)) && !errors.As(err, new(*tls.CertificateVerificationError)) &&
		!errors.Is(err, http.ErrSchemeMismatch)
}

// Unavailable reports whether err is about the host as a whole, so that asking
// it for something else now would only add to the wait.
func Unavailable(err error) bool {
	if status, ok := errors.AsType[*StatusError](err); ok {
		return slices.Contains([]int{http.StatusTooManyRequests, http.StatusServiceUnavailable, http.StatusUnauthorized}, status.Status)
	}
	return errors.Is(err, errStalled) || errors.As(err, new(*net.OpError)) || errors.As(err, new(*tls.CertificateVerificationError))
}

// retryAfter reads the header, which holds seconds or a date.
func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	at, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	// The server's clock may differ from ours.
	if now, err := http.ParseTime(header.Get("Date")); err == nil {
		return at.Sub(now)
	}
	return time.Until(at)
}

// Sleep waits for d, or until ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

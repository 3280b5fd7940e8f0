package download

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/etl/etl/internal/platform/files"
)

const defaultParallel = 4

// Pace is what a host tolerates: Requests in any span of Per, and Parallel at
// once. The zero value allows any number, four at once.
type Pace struct {
	Requests int
	Per      time.Duration
	Parallel int
}

// host admits the requests to one server.
type host struct {
	name   string
	slots  chan struct{}
	ledger string // the file that shares starts with other processes, if any

	mu        sync.Mutex
	pace      Pace
	starts    []time.Time // of the latest requests, oldest first
	notBefore time.Time   // when a Retry-After header allows the next request
}

func (c *Client) host(name string, pace Pace) *host {
	c.mu.Lock()
	defer c.mu.Unlock()
	h := c.hosts[name]
	if h == nil {
		h = &host{name: name, slots: make(chan struct{}, cmp.Or(pace.Parallel, defaultParallel))}
		if c.PaceDir != "" {
			h.ledger = filepath.Join(c.PaceDir, url.QueryEscape(name))
		}
		c.hosts[name] = h
	}
	if pace.Requests > 0 {
		h.mu.Lock()
		h.pace = pace
		h.mu.Unlock()
	}
	return h
}

func (h *host) holdUntil(t time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if t.After(h.notBefore) {
		h.notBefore = t
	}
}

// waitTurn waits until a request may start. The caller calls leave when it has ended.
func (h *host) waitTurn(ctx context.Context, observer Observer) (leave func(), err error) {
	select {
	case h.slots <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	leave = func() { <-h.slots }
	for wait := h.admit(); wait > 0; wait = h.admit() {
		if wait > 2*time.Second {
			observer.Note(fmt.Sprintf("waiting %s to stay within the request limit of %s", wait.Round(time.Second), h.name))
		}
		if err := Sleep(ctx, wait); err != nil {
			leave()
			return nil, err
		}
	}
	return leave, nil
}

// admit records a request, or returns how long it must wait.
func (h *host) admit() time.Duration {
	h.mu.Lock()
	defer h.mu.Unlock()
	if wait := time.Until(h.notBefore); wait > 0 || h.pace.Requests == 0 {
		return wait
	}
	saveStarts := h.loadStarts()
	defer saveStarts()
	now := time.Now()
	h.starts = slices.DeleteFunc(h.starts, func(t time.Time) bool { return now.Sub(t) >= h.pace.Per || t.After(now) })
	if excess := len(h.starts) - h.pace.Requests; excess >= 0 {
		return h.starts[excess].Add(h.pace.Per).Sub(now)
	}
	h.starts = append(h.starts, now)
	return 0
}

// loadStarts reads the request times of all processes, and locks them until save is
// called. Providers ban a whole machine, so a command must count earlier commands' requests.
// Where the ledger cannot be used, this process still paces itself.
func (h *host) loadStarts() (save func()) {
	if h.ledger == "" {
		return func() {}
	}
	unlock, err := files.Lock(context.Background(), h.ledger, func() {})
	if err != nil {
		return func() {}
	}
	var starts []time.Time
	if text, err := os.ReadFile(h.ledger); err == nil && json.Unmarshal(text, &starts) == nil {
		h.starts = starts
	}
	return func() {
		text, _ := json.Marshal(h.starts)
		_ = os.WriteFile(h.ledger, text, 0o666)
		unlock()
	}
}

package history

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"maps"
	"path/filepath"
	"slices"

	"github.com/etl/etl/internal/platform/store"
)

// sharedLog is the summaries of one snapshot's releases, as the store has them, so that
// a team reads each release once. It only saves time: one that is lost or damaged is made again.
type sharedLog struct {
	key       string
	home      store.Store        // nil if there is nowhere to write it
	places    []store.Source     // where to look for it
	summaries map[string]Summary // by change.key
}

// key names the two pins, and how each is read.
func (c *change) key() string {
	if c.before == nil {
		return c.Recipe
	}
	return c.before.Recipe + "-" + c.Recipe
}

// sharedLogOf contacts nothing. The log of a snapshot that has ever been private is in the private store alone.
func (p *past) sharedLogOf(r *record) (*sharedLog, error) {
	private, err := p.guard.PrivateNow(r.Steps)
	if err != nil {
		return nil, err
	}
	private = private || slices.ContainsFunc(r.Versions, func(v *version) bool { return v.Private })
	name := store.Sum([]byte(r.Engine + "\n" + r.URI.Path())).MD5
	log := &sharedLog{key: "etl-log-1/" + name + ".json", home: p.eng.Stores.Shared(private), summaries: map[string]Summary{}}
	if log.home != nil {
		log.places = append(log.places, log.home)
	}
	if !private {
		log.places = append(log.places, p.eng.Stores.Mirrors...)
	}
	if p.isInCheckout(log.home) {
		log.home = nil
	}
	return log, nil
}

func (p *past) isInCheckout(s store.Store) bool {
	folder, isFolder := s.(store.Folder)
	below, err := filepath.Rel(p.eng.Workspace.Root, string(folder))
	return isFolder && err == nil && filepath.IsLocal(below)
}

func (l *sharedLog) read(ctx context.Context, place store.Source) error {
	body, err := place.Get(ctx, l.key)
	if err != nil {
		return err
	}
	defer body.Close()
	const mostBytes = 1 << 26
	var found map[string]Summary
	if err := json.NewDecoder(io.LimitReader(body, mostBytes)).Decode(&found); err != nil {
		return err
	}
	maps.Copy(l.summaries, found)
	return nil
}

// fill gives changes the summaries that someone has worked out already.
func (l *sharedLog) fill(ctx context.Context, changes []*change) {
	for _, place := range l.places {
		if l.read(ctx, place) == nil {
			break
		}
	}
	for _, c := range changes {
		if known, found := l.summaries[c.key()]; found && isUnread(c) {
			c.Summary, c.summary = &known, known
		}
	}
}

// add writes the summaries that the store lacks. Many users may only read the store, so a failure is no error.
func (l *sharedLog) add(ctx context.Context, changes []*change) {
	had := len(l.summaries)
	for _, c := range changes {
		if c.Summary != nil {
			l.summaries[c.key()] = *c.Summary
		}
	}
	text, err := json.Marshal(l.summaries)
	if err == nil && l.home != nil && len(l.summaries) > had {
		_ = l.home.Put(ctx, l.key, bytes.NewReader(text), int64(len(text)))
	}
}

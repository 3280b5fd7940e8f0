package history

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/platform/hints"
	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/platform/usage"
)

// Overview is the releases of some snapshots, newest first.
type Overview struct {
	Releases []Release
	Shallow  bool // the clone lacks the earlier ones
}

// Recent is Log for a caller that must be quick. It lists every release, but reads only the latest few of each
// snapshot; the others have a summary if Log has read them. Without a main branch there are no releases.
func Recent(ctx context.Context, eng *engine.Engine, snapshots []dag.URI, private bool) (Overview, error) {
	const latest = 5
	var overview Overview
	p, err := open(eng, Options{Private: private, readLatest: latest})
	if usage.Is(err) {
		return overview, nil
	} else if err != nil {
		return overview, err
	}
	// The answer is kept whole, so that a release whose bytes are lost is not looked for on every call.
	kept := hints.Load(filepath.Join(eng.Workspace.State, "recent-releases"))
	key := fmt.Sprint("private: ", private)
	fields := kept.Get(key)
	if len(fields) == 2 && fields[0] == p.stamp(snapshots) && json.Unmarshal([]byte(fields[1]), &overview) == nil {
		return overview, nil
	}
	unlock, err := Lock(ctx, eng)
	if err != nil {
		return overview, err
	}
	defer unlock()
	if overview, err = p.overview(ctx, snapshots); err != nil {
		return overview, err
	}
	text, _ := json.Marshal(overview) // It is plain data.
	kept.Set(key, p.stamp(snapshots), string(text))
	_ = kept.Save() // A failure only costs time.
	return overview, nil
}

func (p *past) overview(ctx context.Context, snapshots []dag.URI) (overview Overview, err error) {
	var records, allowed []*record
	for _, u := range snapshots {
		records = append(records, p.load(ctx, subject{URI: publicURI(u)}))
	}
	if err := p.follow(ctx, records); err != nil {
		return overview, err
	}
	for _, r := range records {
		private, err := p.isPrivate(r)
		if err != nil {
			return overview, err
		}
		if p.Private || !private {
			allowed = append(allowed, r)
		}
		overview.Shallow = overview.Shallow || r.Shallow
	}
	listed, err := p.summarizeAll(ctx, allowed)
	overview.Releases = p.describe(listed)
	return overview, err
}

// stamp changes with the day, with the main branch, and when another command adds to a snapshot's record.
func (p *past) stamp(snapshots []dag.URI) string {
	text := fmt.Append(nil, format, time.Now().UTC().Format(time.DateOnly), p.main.Tip.Hash, snapshots)
	for _, u := range snapshots {
		if info, err := os.Stat(filepath.Join(p.folderOf(subject{URI: publicURI(u)}), recordFile)); err == nil {
			text = fmt.Append(text, info.ModTime().UnixNano(), info.Size())
		}
	}
	return store.Sum(text).MD5
}

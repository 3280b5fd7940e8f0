package pull

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/etl/etl/internal/model/access"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/store"
)

func (j *job) isPrivate() (bool, error) {
	if j.Private {
		return true, nil
	}
	private, err := j.Guard.Private(j.d)
	if err != nil && j.stores.Public == nil && j.stores.Private == nil {
		return false, nil // The bytes stay on this machine, so a broken DAG need not stop the pull.
	}
	return private, err
}

// markKeptPin writes is_public: false beside a pin that only the DAG calls private.
// A new pin is marked as it is made, but a dated version or a quiet source may never get one.
func (p *Puller) markKeptPin(d *snapshot.Descriptor, o Options) error {
	if d.Pin() == nil || d.URI.Private() {
		return nil
	}
	// Nothing is uploaded here, so a DAG that does not load need not stop the pull.
	if private, _ := p.guard.Private(d); !private && !o.Private {
		return nil
	}
	current, err := snapshot.Load(p.ws.Sources, d.Path) // It may have been edited during the pull.
	if err != nil {
		return err
	}
	marked, err := current.AsPrivate()
	if err != nil {
		return err
	}
	p.downloads.Observer.Note(d.Path + ": wrote is_public: false, since the DAG names it as private")
	return marked.Save(p.ws.Path(d.Path))
}

// admit decides whether new bytes may be pinned as public. Once they are, any build may share what it makes of them.
func (j *job) admit(ctx context.Context) error {
	if j.Private {
		return nil
	}
	if err := j.Guard.CheckMain(ctx, j.d); err != nil {
		return err
	}
	fillsCache := j.ws.Settings.Cache != "" && !j.ws.Settings.CacheReadOnly
	var places, settings []string
	if fillsCache {
		places, settings = append(places, "the cache"), append(settings, "ETL_CACHE_READ_ONLY=true")
	}
	if !j.ws.Settings.OwnsWarehouse() {
		places, settings = append(places, "the warehouse"), append(settings, "ETL_WAREHOUSE=data/warehouse.duckdb")
	}
	if j.Guard.Unreachable() == nil || len(places) == 0 {
		return nil
	}
	return fmt.Errorf("the main branch may have made it private, and builds would put it in %s: %w\n"+
		"To work without the remote, set %s for the pull and the builds",
		strings.Join(places, " and "), j.Guard.Unreachable(), strings.Join(settings, " and "))
}

// upload puts the bytes in the shared store, unless that would be a guess.
func (j *job) upload(ctx context.Context, blob store.Blob) error {
	if j.stores.Shared(j.Private) == nil || j.DryRun || j.NoUpload {
		return nil
	}
	err := j.stores.Publish(ctx, blob, j.Private, func() error { return j.Guard.ConfirmPublic(ctx, j.d, j.Named) })
	if errors.Is(err, access.ErrUnknown) {
		j.note("warning: kept in .etl/store and not uploaded: %v\nPulling it again, or 'etl commit', then uploads it.", err)
		return nil
	}
	return err
}

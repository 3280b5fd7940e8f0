package pull

import (
	"context"

	"github.com/etl/etl/internal/model/snapshot"
)

// ForBuild is a Puller as a build uses it.
type ForBuild struct{ Puller *Puller }

// Pull pins a snapshot that cannot be built from, or refreshes one that can.
func (b ForBuild) Pull(ctx context.Context, d *snapshot.Descriptor, private bool) (changed bool, err error) {
	_, needed := d.NeedsPull()
	result, err := b.Puller.Update(ctx, d, Options{NeedSource: needed, Private: private, Named: true})
	return result.Changed, err
}

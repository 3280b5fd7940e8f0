package update

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/etl/etl/internal/model/snapshot"
)

// looksCut reports whether a text table stops in a number, though its producer used to end the last line.
// Such a file reads without error, and 424.55 cut to 424 is too near for any rule about values.
func (r *review) looksCut(ctx context.Context, f *file) bool {
	if !hasRealData(f.theirs) || !slices.Contains([]string{"csv", "tsv", "txt"}, f.ours.URI.Ext()) {
		return false
	}
	return r.endsIn(ctx, f.ours, "0123456789.,-") && r.endsIn(ctx, f.theirs, "\r\n")
}

// endsIn reports whether the last byte of the file that d pins is one of these.
// It is false for a file that cannot be read, which the comparison of the tables reports.
func (r *review) endsIn(ctx context.Context, d *snapshot.Descriptor, characters string) bool {
	path, err := r.engine.Stores.Get(ctx, d.Pin().Blob, isPrivate(r.main.guard, d))
	if err != nil {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	last := make([]byte, 1)
	_, err = file.ReadAt(last, d.Pin().Size-1)
	return err == nil && strings.Contains(characters, string(last))
}

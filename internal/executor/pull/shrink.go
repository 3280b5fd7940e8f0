package pull

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/etl/etl/internal/platform/store"
)

// comparable reports whether new data is expected to hold all that the pin does.
// Another SDMX query is meant to give other rows; another URL is usually the same file, moved.
func (j *job) comparable() bool {
	return j.d.Pin() != nil && !j.d.Pin().Sample && (j.d.Source.SDMX == nil || !j.d.OtherQuery())
}

// shapeOfPin returns what the pinned file holds, or nil if that has no bearing or cannot be known.
func (j *job) shapeOfPin(ctx context.Context) *shape {
	if !j.comparable() {
		return nil
	}
	if j.known.Shape == nil {
		if file, err := j.stores.Get(ctx, j.d.Pin().Blob, j.Private); err == nil {
			j.known.Shape, _ = j.examine(ctx, file, false) // judge falls back on sizes
		}
	}
	return j.known.Shape
}

// Shrank reports whether a count has fallen by more than an ordinary release explains.
func Shrank(before, after int64) bool { return after*10 < before*9 }

// judge refuses data that looks like an accident at the producer's.
func (j *job) judge(before, after *shape, blob store.Blob) error {
	allow := j.d.Source
	refuse := func(key, format string, args ...any) error {
		return fmt.Errorf("%s; if that is right, run 'etl snapshot %s --force', or set source.%s: true in %s",
			fmt.Sprintf(format, args...), j.d.URI.Path(), key, j.d.Path)
	}
	switch {
	case j.Force || len(after.Tables) == 0 && (before.rows() == Unknown || allow.AllowUnreadable):
		return nil
	case before == nil && len(after.absent) > 0 && !allow.AllowLostColumns:
		return refuse("allow_lost_columns", "the data does not fit its structure: it lacks the dimension %s", strings.Join(after.absent, ", "))
	case before == nil && after.rows() == 0 && !allow.AllowFewerRows && j.File == "":
		// A server's error in plain text parses as a header with no rows.
		return refuse("allow_fewer_rows", "the file has no rows, only \"%s\"", after.opening)
	case !j.comparable():
		return nil
	case before == nil && Shrank(j.d.Pin().Size, blob.Size) && !allow.AllowFewerRows && j.File == "":
		return refuse("allow_fewer_rows", "the file shrank from %s to %s bytes, and the pinned one cannot be read to compare rows",
			humanize.Comma(j.d.Pin().Size), humanize.Comma(blob.Size))
	case before == nil:
		j.note("the pinned file cannot be read, so rows and columns were not compared")
		return nil
	}
	var errs []error
	for _, old := range before.Tables {
		subject := "it"
		if len(before.Tables) > 1 {
			subject = "table " + old.Name
		}
		now := table{}
		if i := slices.IndexFunc(after.Tables, func(t table) bool { return t.Name == old.Name }); i >= 0 {
			now = after.Tables[i]
		} else if allow.AllowLostColumns {
			continue
		}
		lost := slices.DeleteFunc(slices.Clone(old.Columns), func(c string) bool { return slices.Contains(now.Columns, c) })
		isStillTheTable := now.Rows > 0 && len(lost) < len(old.Columns)
		if j.Gated && isStillTheTable {
			continue
		}
		if len(lost) > 0 && !allow.AllowLostColumns {
			errs = append(errs, refuse("allow_lost_columns", "%s lost the %s %s (%d columns before, %d now)",
				subject, english.PluralWord(len(lost), "column", ""), strings.Join(lost, ", "), len(old.Columns), len(now.Columns)))
		}
		if Shrank(old.Rows, now.Rows) && !allow.AllowFewerRows {
			errs = append(errs, refuse("allow_fewer_rows", "%s shrank from %s to %d", subject, english.Plural(int(old.Rows), "row", ""), now.Rows))
		}
	}
	return errors.Join(errs...)
}

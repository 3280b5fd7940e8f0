package pull

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/etl/etl/internal/executor/pull/paging"
	"github.com/etl/etl/internal/tabular"
)

func (j *job) replyShape() paging.Shape {
	return paging.Shape{Format: j.d.ReplyFormat(), Encoding: j.d.Read.Encoding, Records: j.d.Read.Records}
}

// fetchPages never asks conditionally, since an unchanged first page says nothing of the others.
func (j *job) fetchPages(ctx context.Context) (fetched, error) {
	request, got := j.request()
	got.isWhole = true
	files, err := paging.Query{
		First: request, Pages: *j.d.Source.Pages, Shape: j.replyShape(), AllowPartial: j.d.Source.AllowPartial,
		Client: j.downloads, Dir: j.scratch,
	}.Fetch(ctx)
	if err != nil {
		return got, fmt.Errorf("%s is not pinned: %w", got.origin, err)
	}
	out, err := os.Create(got.path)
	if err != nil {
		return got, err
	}
	return got, cmp.Or(tabular.WritePages(out, j.d.URI.Ext(), files), out.Close())
}

// refusePartial fails if what a source gave says that it is only a part.
func (j *job) refusePartial(got fetched) error {
	ext := j.d.URI.Ext()
	if got.isWhole || j.d.Source.AllowPartial || ext == "sdmx" || ext == "html" {
		return nil
	}
	partial, ok := errors.AsType[*paging.Partial](paging.CheckWhole(got.path, j.replyShape(), j.d.Address(), got.header))
	if !ok { // A file that does not parse is reported when it is read as a table.
		return nil
	}
	remedy := "Get all of it"
	if got.header != nil && j.d.ReplyFormat() != "" && j.d.Source.Link == "" {
		remedy = fmt.Sprintf("To get every page, set source: {pages: %s}", partial.Pages)
		if partial.Records != "" && j.d.Read.Records == "" {
			remedy += fmt.Sprintf(" and read: {records: %q}", partial.Records)
		}
	}
	return fmt.Errorf("%s is not pinned: %w. %s; if a part is what you want, set source.allow_partial: true in %s",
		got.origin, partial, remedy, j.d.Path)
}

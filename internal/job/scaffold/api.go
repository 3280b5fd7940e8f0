package scaffold

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/etl/etl/internal/executor/pull"
	"github.com/etl/etl/internal/executor/pull/paging"
	"github.com/etl/etl/internal/model/snapshot"
)

// withRequestKeys adds --link and --body to the text of a new descriptor.
func (r Request) withRequestKeys(text string) (string, error) {
	if r.Link != "" {
		text = withLine(text, "source", "link: "+scalar(r.Link))
	}
	if r.Body == "" {
		return text, nil
	}
	var body bytes.Buffer
	if err := json.Compact(&body, []byte(r.Body)); err != nil {
		return "", fmt.Errorf(`--body takes JSON, such as '{"query": []}': %w`, err)
	}
	return withLine(text, "source", "body: "+body.String()), nil
}

// pullWhole pulls a new snapshot. If the reply says that it is only a page, it writes down how to get the rest, and pulls again.
func (r Request) pullWhole(ctx context.Context, puller *pull.Puller, d *snapshot.Descriptor, o pull.Options) (pull.Result, error) {
	pulled, err := puller.Pull(ctx, d, o)
	partial, isPartial := errors.AsType[*paging.Partial](err)
	if !isPartial || r.URL == "" || r.Link != "" || d.ReplyFormat() == "" {
		return pulled, err
	}
	text := withLine(string(d.Text), "source", "pages: "+partial.Pages.String())
	if partial.Records != "" && d.Read.Records == "" {
		text = withLine(text, "read", "records: "+scalar(partial.Records))
	}
	if d, err = snapshot.Parse(d.Path, []byte(text)); err != nil {
		return pulled, err
	}
	if r.Downloads != nil {
		r.Downloads.Note(fmt.Sprintf("The reply says %s, so the descriptor gets source.pages: %s", partial.Says, partial.Pages))
	}
	if pulled, err = puller.Pull(ctx, d, o); err != nil {
		err = fmt.Errorf("%w\nIf the API is paged in another way, write the descriptor by hand, with its own source.pages", err)
	}
	return pulled, err
}

// withLine adds a line under a key at the top of a descriptor that the template wrote.
func withLine(text, key, line string) string {
	heading := "\n" + key + ":\n"
	if !strings.Contains(text, heading) {
		text = strings.TrimRight(text, "\n") + heading
	}
	return strings.Replace(text, heading, heading+"  "+line+"\n", 1)
}

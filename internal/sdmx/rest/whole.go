package rest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/etl/etl/internal/platform/download"
	"github.com/etl/etl/internal/sdmx"
)

// isRound reports whether a count of observations is one that a provider might have chosen as its limit.
func isRound(rows int64) bool { return rows >= 1000 && rows%500 == 0 }

// ReadWhole parses the reply that was saved at path, with its actions applied. Close the message.
//
// Some providers stop at a limit of their own and do not say so. Where no limit is known, a reply with
// a round number of observations is therefore asked for again in parts. If those hold more, they
// replace the file at path, and their description replaces reply.
func (c *Client) ReadWhole(ctx context.Context, d *Dataset, reply *download.Response, path string) (*sdmx.Message, error) {
	message, err := d.read(ctx, path)
	if err != nil || c.MaxObservations > 0 || !isRound(message.Rows) || sdmx.IsParts(path) {
		return message, err
	}
	partsPath := path + ".parts"
	defer os.Remove(partsPath)
	parts, partsReply, err := c.readInParts(ctx, d, message.Rows, partsPath)
	switch {
	case errors.Is(err, ErrTooLarge) || Rejected(err):
		c.downloads.Observer.Note(fmt.Sprintf("%s %s: the reply has exactly %d observations, and cannot be asked for in parts; "+
			"check that the provider does not stop at that number", c.ID, d.asked.Dataflow, message.Rows))
		return message, nil
	case err != nil:
		message.Close()
		return nil, fmt.Errorf("the reply has exactly %d observations, so it was asked for again in parts, in case %s stops there "+
			"(if it does not, set a larger max_observations for it in etl.yml): %w", message.Rows, c.ID, err)
	case parts.Rows <= message.Rows:
		parts.Close()
		return message, nil
	}
	c.downloads.Observer.Note(fmt.Sprintf("%s %s: the provider stops at %d observations, so all %d were asked for in parts",
		c.ID, d.asked.Dataflow, message.Rows, parts.Rows))
	message.Close()
	if err := os.Rename(partsPath, path); err != nil {
		parts.Close()
		return nil, err
	}
	*reply = partsReply
	return parts, nil
}

// readInParts asks for a dataset as if the provider were known to stop at limit observations.
func (c *Client) readInParts(ctx context.Context, d *Dataset, limit int64, path string) (*sdmx.Message, download.Response, error) {
	limited := *c
	limited.MaxObservations = int(limit)

	// A server that ignores the query would send the whole reply again for each part. It gives itself
	// away by sending as much for a year that has no data. Any other failure comes up again below.
	codes, _ := c.positions(d.asked.Key, d.Schema.Dimensions()) // A key that has no positions is left out.
	year := strconv.Itoa(earliestYear)
	_, err := limited.Data(ctx, c.queryOf(d, part{codes, year, year}), download.Validators{}, path)
	if errors.Is(err, ErrTooLarge) || download.Unavailable(err) {
		return nil, download.Response{}, err
	}

	reply, err := limited.downloadParts(ctx, d, path, ErrTooLarge)
	if err != nil {
		return nil, reply, err
	}
	message, err := d.read(ctx, path)
	return message, reply, err
}

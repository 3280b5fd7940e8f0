package tabular

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// pxReply is the JSON that PxWeb, which many statistical offices run, answers with by default.
type pxReply struct {
	Columns []struct {
		Code string `json:"code"`
		Text string `json:"text"`
		Type string `json:"type"` // c for a measure, t for the time, and d or nothing for any other dimension
	} `json:"columns"`
	Data []struct {
		Key    []string `json:"key"`
		Values []string `json:"values"`
	} `json:"data"`
}

func readPX(ctx context.Context, p part) (reply pxReply, err error) {
	if info, err := os.Stat(p.path); err != nil {
		return reply, err
	} else if info.Size() > maxDocument {
		return reply, fmt.Errorf("%s: larger than the limit of %d MiB for PxWeb's JSON; ask for less", p.label, maxDocument>>20)
	}
	err = withJSON(ctx, p, func(d *jsontext.Decoder) error { return json.UnmarshalDecode(d, &reply) })
	if err == nil && (len(reply.Columns) > maxColumns || len(reply.Data) == 0 || len(reply.Data[0].Values) == 0) {
		err = errors.New("it has no data with keys and values, or too many columns")
	}
	if err != nil {
		return reply, cmp.Or(ctx.Err(), damaged(p.label, "PxWeb JSON", err))
	}
	return reply, nil
}

// addPX adds a row for each key, with a column for each dimension and each measure.
func (o *opener) addPX(ctx context.Context, s *tableScan, p part) error {
	reply, err := readPX(ctx, p)
	if err != nil {
		return err
	}
	names := namer{}
	var keys, measures []int
	for i, c := range reply.Columns {
		if c.Type == "c" {
			at := s.column(names.name(cmp.Or(c.Text, c.Code), i))
			s.columns[at].heading, measures = c.Text, append(measures, at)
			continue
		}
		name := names.name(c.Code, i)
		if c.Type != "t" {
			s.stateType(name, "text") // They are codes.
		}
		keys = append(keys, s.column(name))
	}
	in, positions := &place{p.label, "record"}, slices.Concat(keys, measures)
	s.sources = append(s.sources, &source{origin: p.member, rows: func(yield func(row) error) error {
		for i, record := range reply.Data {
			r := row{in: in, at: i + 1, cells: make([]string, len(s.columns))}
			if len(record.Key) != len(keys) || len(record.Values) != len(measures) {
				return r.errorf("it has %d keys and %d values, for %d dimensions and %d measures; get the file from its producer again",
					len(record.Key), len(record.Values), len(keys), len(measures))
			}
			for j, cell := range slices.Concat(record.Key, record.Values) {
				r.cells[positions[j]] = cell
			}
			if err := yield(r); err != nil {
				return err
			}
		}
		return nil
	}})
	return nil
}

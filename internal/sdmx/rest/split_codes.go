package rest

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/etl/etl/internal/platform/download"
	"github.com/etl/etl/internal/sdmx"
	"github.com/etl/etl/internal/sdmx/obs"
)

// maxListed is the longest list of codes that a split puts in a key. Some servers refuse a key of over 260 characters.
const maxListed = 200

// listCodes finds, once, the codes that a dimension left open stands for: those of its codelist
// or, where the provider insists, of the dataflow's constraint, and any others that the data shows.
func (s *splitter) listCodes(ctx context.Context) error {
	if s.known != nil {
		return nil
	}
	allowed := map[string][]string{}
	if s.Constrained {
		found, _, err := s.structure(ctx, s.structureRequest(s.constraintKind(), s.dataset.Query, ""), "")
		if err != nil && !Rejected(err) {
			return err
		}
		if err == nil && len(found.Constraints) == 1 {
			allowed = found.Constraints[0].Codes
		}
	}
	seen, err := s.codesInUse(ctx)
	for _, dimension := range s.dimensions {
		codes := slices.Clone(allowed[dimension.ID])
		if len(codes) == 0 {
			for _, code := range dimension.Codelist.Sorted() {
				codes = append(codes, code.ID)
			}
		}
		// Without a list, nothing says that the codes seen are all there are.
		if len(codes) > 0 {
			codes = append(codes, seen[dimension.ID]...)
		}
		s.known = append(s.known, slices.Compact(slices.Sorted(slices.Values(codes))))
	}
	return err
}

// codesInUse asks for one observation of each series, since a codelist may lag behind the data. A provider may refuse that too.
func (s *splitter) codesInUse(ctx context.Context) (map[string][]string, error) {
	q, path := s.dataset.Query, filepath.Join(s.dir, "trial")
	q.Params = merged(q.Params, map[string]string{"lastNObservations": "1", "firstNObservations": ""})
	_, err := s.awaitData(ctx, q, download.Validators{}, path)
	if download.Unavailable(err) {
		return nil, err
	}
	var message *sdmx.Message
	if err == nil {
		message, err = s.dataset.read(ctx, path)
	}
	if err != nil {
		return nil, ctx.Err()
	}
	defer message.Close()
	seen := map[string][]string{}
	for i, column := range message.Columns {
		if column.Role != obs.Dimension {
			break
		}
		err := message.EachText(ctx, i, func(code []byte) { seen[column.ID] = append(seen[column.ID], string(code)) })
		if err != nil {
			return nil, err
		}
	}
	return seen, nil
}

// byDimension divides the codes of one dimension, or returns nil if each is down to one code or has no list.
func (s *splitter) byDimension(p part) (pieces []part) {
	var best int
	var bestRank []int
	var bestLists [][]string
	for i, dimension := range s.dimensions {
		codes, open := p.codes[i], 0
		if len(codes) == 0 {
			codes, open = s.known[i], 1
		}
		if len(codes) < 2 || s.dataset.asked.Params["c["+dimension.ID+"]"] != "" {
			continue
		}
		// A list that the key has already comes first, which keeps keys short. Then come few requests, and fine steps.
		lists := divide(codes)
		if rank := []int{open, len(lists), -len(codes)}; bestRank == nil || slices.Compare(rank, bestRank) < 0 {
			best, bestRank, bestLists = i, rank, lists
		}
	}
	for _, list := range bestLists {
		piece := part{slices.Clone(p.codes), p.start, p.end}
		piece.codes[best] = list
		pieces = append(pieces, piece)
	}
	return pieces
}

// divide halves a list of codes until each piece fits in a key.
func divide(codes []string) (lists [][]string) {
	for half := range slices.Chunk(codes, (len(codes)+1)/2) {
		if len(half) > 1 && len(strings.Join(half, "+")) > maxListed {
			lists = append(lists, divide(half)...)
		} else {
			lists = append(lists, half)
		}
	}
	return lists
}

package tabular

import (
	"context"
	"errors"
	"slices"

	"github.com/etl/etl/internal/platform/parallel"
)

// Records that name their own fields have no header, units or notes, so any piece of them can be read alone.
// Most pieces only repeat the columns and shapes that are known. All cores confirm that side by side, and the
// few pieces with something new are scanned in their turn, so the result is that of one pass from top to bottom.

// piece yields some records that follow each other.
type piece func(how reading, yield func(row) error) error

// reading says how a piece is read.
type reading struct {
	// inTurn allows adding columns, and asks for rows that may be kept. Otherwise the table is left as it is,
	// a row lasts until the next one, and a piece that would add to the table fails with errNews.
	inTurn bool
	before int // how many records the earlier pieces hold, if inTurn
}

var errNews = errors.New("the records hold something that those before them did not")

// addPieces adds a source of records.
func (s *tableScan) addPieces(origin string, pieces []piece) {
	s.sources = append(s.sources, &source{origin: origin, pieces: pieces, rows: func(yield func(row) error) error {
		count := 0
		for _, read := range pieces {
			err := read(reading{inTurn: true, before: count}, func(r row) error {
				count++
				return yield(r)
			})
			if err != nil {
				return err
			}
		}
		return nil
	}})
}

func (s *tableScan) scanPieces(ctx context.Context, pieces []piece) error {
	start := s.count
	for len(pieces) > 0 {
		err := pieces[0](reading{inTurn: true, before: int(s.count - start)}, func(r row) error {
			s.count++
			s.addShapes(r)
			return ctx.Err()
		})
		if err != nil {
			return err
		}
		pieces = s.countKnown(ctx, pieces[1:])
	}
	return ctx.Err()
}

// countKnown counts the records of the leading pieces that hold nothing new, and returns the other pieces.
func (s *tableScan) countKnown(ctx context.Context, pieces []piece) []piece {
	counts, isKnown := make([]int64, len(pieces)), make([]bool, len(pieces))
	// Whatever stops a piece here, it meets again in its turn.
	_ = parallel.For(ctx, parallel.Cores(), len(pieces), func(_ context.Context, i int) error {
		var count int64
		err := pieces[i](reading{}, func(r row) error {
			count++
			for at, c := range s.columns {
				if c.shapeAt(r, at)&^c.seen != 0 {
					return errNews
				}
			}
			return ctx.Err()
		})
		counts[i], isKnown[i] = count, err == nil
		return err
	})
	for i := range pieces {
		if !isKnown[i] {
			return pieces[i:]
		}
		s.count += counts[i]
	}
	return nil
}

// stretches divides a scanned table, if all of it is in pieces.
func (s *tableScan) stretches() (all []stretch) {
	type pieceFrom struct {
		origin string
		read   piece
	}
	var pieces []pieceFrom
	for _, src := range s.sources {
		if src.pieces == nil {
			return []stretch{s.allRows}
		}
		for _, read := range src.pieces {
			pieces = append(pieces, pieceFrom{src.origin, read})
		}
	}
	const piecesInStretch = 32
	for some := range slices.Chunk(pieces, piecesInStretch) {
		all = append(all, func(yield func(origin string, r row) error) error {
			for _, p := range some {
				if err := p.read(reading{}, func(r row) error { return yield(p.origin, r) }); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return all
}

// cellSpace hands out the cells of many rows from one allocation.
type cellSpace struct {
	cells  []string
	stored []storage
	reuses bool // each row takes the place of the one before
}

func (s *cellSpace) take(n int) (cells []string, stored []storage) {
	if len(s.cells) < n {
		size := max(n, 1024)
		s.cells, s.stored = make([]string, size), make([]storage, size)
	}
	cells, stored = s.cells[:n:n], s.stored[:n:n]
	if s.reuses {
		clear(cells)
		clear(stored)
	} else {
		s.cells, s.stored = s.cells[n:], s.stored[n:]
	}
	return cells, stored
}

package warehouse

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash"
	"math"
	"strconv"
	"strings"

	"github.com/etl/etl/internal/executor/series"
)

// batchBytes is how much is sent at once, so that small indicators share a round trip.
const batchBytes = 4 << 20

// seriesRow is a row of the table series.
type seriesRow struct {
	indicator, entity int64
	*series.Series
}

// batch deletes some indicators' series, and then adds rows.
type batch struct {
	cleared []string // ids
	rows    []seriesRow
	bytes   int
}

func (b *batch) clear(indicator int64) {
	b.cleared = append(b.cleared, strconv.FormatInt(indicator, 10))
}

// write deletes only those rows that also meet a condition.
func (b *batch) write(ctx context.Context, db *database, condition string) error {
	if len(b.cleared) > 0 {
		err := db.exec(ctx, "DELETE FROM series WHERE indicator_id IN ("+strings.Join(b.cleared, ",")+") AND "+condition)
		if err != nil {
			return err
		}
	}
	if len(b.rows) == 0 {
		return nil
	}
	return db.insertSeries(ctx, b.rows)
}

// sender writes one batch while the next is gathered. Nothing else may use the database until it has finished.
type sender struct {
	db *database
	batch
	writing chan error // nil if no batch is under way
	// isOld, if set, is SQL that tells the rows from before this load. All deleting then waits for the end.
	isOld string
}

// send starts to write the batch, once the one before is written.
func (s *sender) send(ctx context.Context) error {
	if err := s.wait(); err != nil {
		return err
	}
	full, result := s.batch, make(chan error, 1)
	s.batch = batch{}
	// In DuckDB, series has no index, so a DELETE for each batch would read it all each time.
	if s.db.local != nil {
		if s.isOld == "" {
			var last int64
			if err := s.db.conn.QueryRowContext(ctx, "SELECT coalesce(max(rowid), -1) FROM series").Scan(&last); err != nil {
				return err
			}
			s.isOld = fmt.Sprint("rowid <= ", last)
		}
		s.cleared, full.cleared = full.cleared, nil
	}
	s.writing = result
	go func() { result <- full.write(ctx, s.db, "TRUE") }()
	return nil
}

// finish writes what is left.
func (s *sender) finish(ctx context.Context) error {
	if err := s.wait(); err != nil {
		return err
	}
	return s.write(ctx, s.db, cmp.Or(s.isOld, "TRUE"))
}

func (s *sender) wait() error {
	if s.writing == nil {
		return nil
	}
	err := <-s.writing
	s.writing = nil
	return err
}

// entity is what each of an entity's series needs, worked out once.
type entity struct {
	id     int64
	quoted string
}

// checksum sums an indicator's values, one series at a time. Warehouses hold these sums, so the bytes must never change.
type checksum struct {
	hash   hash.Hash
	buffer []byte
}

func newChecksum() *checksum { return &checksum{hash: sha256.New()} }

func (c *checksum) add(e entity, s *series.Series) {
	b := append(c.buffer[:0], e.quoted...)
	b = strconv.AppendInt(append(b, ' '), int64(len(s.Times)), 10)
	b = strconv.AppendInt(append(b, ' '), int64(len(s.Numbers)), 10)
	b = append(appendQuoted(append(b, ' '), s.Texts), '\n')
	// Without these, the checksum is as version 1 of the schema recorded it, and so nothing is rewritten.
	if s.Statuses != nil || s.Periods != nil {
		b = append(appendQuoted(b, s.Statuses), ' ')
		b = append(appendQuoted(b, s.Periods), '\n')
	}
	for _, t := range s.Times {
		b = binary.LittleEndian.AppendUint32(b, uint32(t))
	}
	for _, n := range s.Numbers {
		b = binary.LittleEndian.AppendUint64(b, math.Float64bits(n))
	}
	c.hash.Write(b)
	c.buffer = b
}

// appendQuoted writes a list as the verb %q does, in a fraction of the time.
func appendQuoted(b []byte, texts []string) []byte {
	b = append(b, '[')
	for i, text := range texts {
		if i > 0 {
			b = append(b, ' ')
		}
		b = strconv.AppendQuote(b, text)
	}
	return append(b, ']')
}

func (c *checksum) String() string { return fmt.Sprintf("%.16x", c.hash.Sum(nil)) }

package warehouse

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/executor/series"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/indicator"
	"github.com/etl/etl/internal/platform/activity"
)

// load is one dataset's transaction.
type load struct {
	db   *database
	task build.Task
	m    *input
	id   int64
	now  time.Time

	before   map[int64]entry // the indicators that the warehouse held, and this load has not come to yet
	whole    bool            // none of it had been deleted
	after    []entry
	entities map[string]entity
	out      sender
}

// entry is what the warehouse records of an indicator's values.
type entry struct {
	indicator.Selector
	id                          int64
	table, frequency            string
	values, entities            int64
	tableChecksum, dataChecksum string
	loadedAt                    time.Time
}

func (l *load) run(ctx context.Context) error {
	l.now, l.entities = time.Now().UTC(), map[string]entity{}
	l.out.db = l.db
	held, err := l.readEntries(ctx)
	if err != nil {
		return err
	}
	for i := range l.m.Tables {
		t := &l.m.Tables[i]
		if err := l.table(ctx, t, held[t.Name]); err != nil {
			_ = l.out.wait() // The transaction is lost anyway.
			return err
		}
	}
	for id := range l.before { // these have vanished
		l.out.clear(id)
	}
	if err := l.out.finish(ctx); err != nil {
		return err
	}
	forgetting := forget(l.id)
	if len(held) == 0 { // That saves a tenth of the time of a small dataset.
		forgetting = fmt.Sprintf("DELETE FROM datasets WHERE id = %d", l.id)
	}
	if err := l.db.exec(ctx, forgetting); err != nil {
		return err
	}
	if err := l.describe(ctx); err != nil || len(held) == 0 {
		return err
	}
	return l.db.exec(ctx, dropUnused)
}

// readEntries reads what the warehouse holds of the dataset, by table.
func (l *load) readEntries(ctx context.Context) (map[string][]entry, error) {
	l.whole, l.before = !l.task.Force, map[int64]entry{}
	held := map[string][]entry{}
	var e entry
	var dimensions, labels string
	query := fmt.Sprintf(`SELECT id, table_name, column_name, dimensions::TEXT, value_count, entity_count,
		table_checksum, data_checksum, values_loaded_at, coalesce(frequency, ''), coalesce(labels::TEXT, '{}')
		FROM indicators WHERE dataset_id = %d`, l.id)
	targets := []any{
		&e.id, &e.table, &e.Column, &dimensions, &e.values, &e.entities, &e.tableChecksum, &e.dataChecksum, &e.loadedAt, &e.frequency, &labels,
	}
	err := l.db.each(ctx, query, targets, func() {
		e.Choices, e.Labels = nil, nil
		if json.Unmarshal([]byte(dimensions), &e.Choices) != nil || json.Unmarshal([]byte(labels), &e.Labels) != nil {
			l.whole = false
		}
		l.before[e.id], held[e.table] = e, append(held[e.table], e)
	})
	if err != nil || len(held) == 0 {
		return nil, err
	}
	holdings, err := l.db.holdings(ctx, fmt.Sprintf("d.id = %d", l.id))
	l.whole = l.whole && holdings[l.id].whole
	return held, err
}

func (l *load) table(ctx context.Context, t *dataset.Table, held []entry) error {
	checksum := fmt.Sprint(t.MD5, t.PrimaryKey)
	for _, c := range t.Columns {
		if c.Meta.Role != "" { // Like the key, roles decide how the table is split.
			checksum += fmt.Sprintf(" %s=%s", c.Name, c.Meta.Role)
		}
	}
	if l.whole && len(held) > 0 && held[0].tableChecksum == checksum { // at most its metadata changed
		for _, e := range held {
			delete(l.before, e.id)
		}
		l.after = append(l.after, held...)
		return nil
	}
	return l.split(ctx, t, checksum)
}

// incoming is an indicator whose pieces are arriving.
type incoming struct {
	entry
	sum     *checksum
	cleared bool // its old series are deleted
}

func (l *load) split(ctx context.Context, t *dataset.Table, tableChecksum string) error {
	const percent = 100
	work := activity.Begin(ctx, "sorting rows", 0)
	defer func() { work.End() }()
	sorting, done := true, 0
	var in *incoming
	return l.m.split(ctx, t, func(d series.Data) error {
		if sorting {
			work.End()
			work, sorting = activity.Begin(ctx, "loading values, in percent", percent), false
		}
		work.Add(int(d.Done*percent) - done)
		done = int(d.Done * percent)
		if in == nil {
			id := idOf(indicator.Path(l.m.Manifest, t, d.Selector))
			in = &incoming{entry: entry{id: id, table: t.Name, tableChecksum: tableChecksum, loadedAt: l.now}, sum: newChecksum()}
		}
		l.take(in, d)
		if !d.More {
			in = nil
		}
		if l.out.bytes < batchBytes {
			return nil
		}
		return l.out.send(ctx)
	})
}

// take adds a piece of an indicator to the batch, unless the warehouse has those very values.
// That is known only at the last piece, so an indicator of several is always rewritten.
func (l *load) take(in *incoming, d series.Data) {
	first, bytes := len(l.out.rows), 0
	for i := range d.Series {
		s := &d.Series[i]
		e := l.entity(s.Entity)
		in.sum.add(e, s)
		in.values += int64(len(s.Times))
		in.entities++
		l.out.rows = append(l.out.rows, seriesRow{in.id, e.id, s})
		bytes += s.Bytes()
	}
	if !d.More && l.finish(in, d) && !in.cleared {
		clear(l.out.rows[first:])
		l.out.rows = l.out.rows[:first]
		return
	}
	if !in.cleared {
		l.out.clear(in.id)
		in.cleared = true
	}
	l.out.bytes += bytes
}

// finish records an indicator after its last piece, and reports whether its values are unchanged.
func (l *load) finish(in *incoming, last series.Data) bool {
	in.Selector, in.frequency, in.dataChecksum = last.Selector, last.Frequency, in.sum.String()
	old := l.before[in.id]
	delete(l.before, in.id)
	unchanged := l.whole && old.dataChecksum == in.dataChecksum
	if unchanged {
		in.loadedAt = old.loadedAt
	}
	l.after = append(l.after, in.entry)
	return unchanged
}

func (l *load) entity(name string) entity {
	e, known := l.entities[name]
	if !known {
		e = entity{idOf(name), strconv.Quote(name)}
		l.entities[name] = e
	}
	return e
}

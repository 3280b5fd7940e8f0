package warehouse

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/executor/series"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/indicator"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/platform/duck"
)

// batchValues is how many values are sent at once, so that small indicators share a round trip.
const batchValues = 1 << 19

// load is one dataset's transaction.
type load struct {
	db     *database
	files  build.Files
	reader *duck.Conn
	task   build.Task
	m      *dataset.Manifest
	id     int64
	now    time.Time

	before   map[int64]entry // the indicators that the warehouse held, and this load has not come to yet
	whole    bool            // none of it had been deleted
	after    []entry
	entities map[string]int64
	batch    struct {
		replaced []string
		series   [][]any
		values   int
	}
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
	l.now, l.entities = time.Now().UTC(), map[string]int64{}
	held, err := l.readEntries(ctx)
	if err != nil {
		return err
	}
	for i := range l.m.Tables {
		t := &l.m.Tables[i]
		if err := l.table(ctx, t, held[t.Name]); err != nil {
			return err
		}
	}
	for id := range l.before { // these have vanished
		l.batch.replaced = append(l.batch.replaced, strconv.FormatInt(id, 10))
	}
	if err := l.flush(ctx); err != nil {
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
	path, err := l.files.Path(ctx, l.m, t.File())
	if err != nil {
		return err
	}
	return series.Split(ctx, l.reader, t, path, func(d series.Data) error {
		values, _, _ := d.Extent()
		id := idOf(indicator.Path(l.m, t, d.Selector))
		e := entry{d.Selector, id, t.Name, d.Frequency, int64(values), int64(len(d.Series)), checksum, dataChecksum(d), l.now}
		old := l.before[e.id]
		delete(l.before, e.id)
		if l.whole && old.dataChecksum == e.dataChecksum {
			e.loadedAt = old.loadedAt
			l.after = append(l.after, e)
			return nil
		}
		l.after = append(l.after, e)
		return l.replace(ctx, e, d.Series)
	})
}

func (l *load) replace(ctx context.Context, e entry, all []series.Series) error {
	l.batch.replaced = append(l.batch.replaced, strconv.FormatInt(e.id, 10))
	for _, s := range all {
		if _, known := l.entities[s.Entity]; !known {
			l.entities[s.Entity] = idOf(s.Entity)
		}
		l.batch.series = append(l.batch.series, []any{
			e.id, l.entities[s.Entity], s.Times, orNull(s.Numbers), orNull(s.Texts), orNull(s.Statuses), orNull(s.Periods),
		})
	}
	l.batch.values += int(e.values)
	if l.batch.values < batchValues {
		return nil
	}
	return l.flush(ctx)
}

func orNull[T any](list []T) any {
	if list == nil {
		return nil
	}
	return list
}

func (l *load) flush(ctx context.Context) error {
	b := l.batch
	l.batch.replaced, l.batch.series, l.batch.values = nil, nil, 0
	if len(b.replaced) == 0 {
		return nil
	}
	if err := l.db.exec(ctx, "DELETE FROM series WHERE indicator_id IN ("+strings.Join(b.replaced, ",")+")"); err != nil {
		return err
	}
	return l.db.insert(ctx, "series", b.series)
}

func dataChecksum(d series.Data) string {
	h := sha256.New()
	var b []byte
	for _, s := range d.Series {
		b = fmt.Appendf(b[:0], "%q %d %d %q\n", s.Entity, len(s.Times), len(s.Numbers), s.Texts)
		// Without these, the checksum is as version 1 of the schema recorded it, and so nothing is rewritten.
		if s.Statuses != nil || s.Periods != nil {
			b = fmt.Appendf(b, "%q %q\n", s.Statuses, s.Periods)
		}
		for _, t := range s.Times {
			b = binary.LittleEndian.AppendUint32(b, uint32(t))
		}
		for _, n := range s.Numbers {
			b = binary.LittleEndian.AppendUint64(b, math.Float64bits(n))
		}
		h.Write(b)
	}
	return fmt.Sprintf("%.16x", h.Sum(nil))
}

// describe rewrites everything but the values, which is little.
func (l *load) describe(ctx context.Context) error {
	var indicators, links [][]any
	origins := map[meta.Origin]int64{}
	var rows int64
	var describer indicator.Describer
	for _, e := range l.after {
		ind, err := describer.Describe(l.m, l.m.Table(e.table), e.Selector)
		if err != nil {
			return err
		}
		indicators = append(indicators, l.indicatorRow(e, ind))
		for i, origin := range ind.Meta.Origins {
			if _, known := origins[origin]; !known {
				origins[origin] = idOf(string(toJSON(origin)))
			}
			links = append(links, []any{e.id, origins[origin], int32(i + 1)})
		}
		rows += 1 + e.entities + int64(len(ind.Meta.Origins))
	}
	newEntities, newOrigins, err := l.shared(ctx, origins)
	if err != nil {
		return err
	}
	if err := l.db.exec(ctx, forget(l.id)); err != nil {
		return err
	}
	u, about := l.m.URI, l.m.Meta
	for table, rows := range map[string][][]any{
		"entities": newEntities, "origins": newOrigins, "indicators": indicators, "indicator_origins": links,
		"datasets": {{l.id, u.Path(), u.Namespace(), u.Version(), u.Name(), about.Title, about.Description,
			l.task.Private || l.m.Private, l.m.Sample, !about.Redistributable(), toJSON(about), l.task.Key, rows, l.now}},
	} {
		if err := l.db.insert(ctx, table, rows); err != nil {
			return fmt.Errorf("table %s: %w", table, err)
		}
	}
	return nil
}

func (l *load) indicatorRow(e entry, ind indicator.Indicator) []any {
	var zeroDay, frequency, labels any
	if e.frequency != "" {
		frequency = e.frequency
	}
	if len(e.Labels) > 0 {
		labels = toJSON(e.Labels)
	}
	if ind.Daily {
		zeroDay = time.Unix(0, 0).UTC().AddDate(0, 0, int(ind.Zero))
	}
	c := ind.Meta
	return []any{e.id, l.id, ind.Path, e.table, e.Column, toJSON(append([]indicator.Choice{}, e.Choices...)),
		c.Title, ind.Unit(), ind.ShortUnit(), c.DescriptionShort, toJSON(orEmpty(c.Display)), toJSON(orEmpty(c.Presentation)), toJSON(c),
		zeroDay, e.values, int32(e.entities), e.tableChecksum, e.dataChecksum, e.loadedAt, frequency, labels}
}

// shared returns the rows of the entities and origins that no dataset has brought yet.
func (l *load) shared(ctx context.Context, origins map[meta.Origin]int64) (newEntities, newOrigins [][]any, err error) {
	var text string
	if err := l.db.each(ctx, "SELECT name FROM entities", []any{&text}, func() { delete(l.entities, text) }); err != nil {
		return nil, nil, err
	}
	for name, id := range l.entities {
		newEntities = append(newEntities, []any{id, name})
	}
	err = l.db.each(ctx, "SELECT metadata::TEXT FROM origins", []any{&text}, func() {
		var o meta.Origin
		if json.Unmarshal([]byte(text), &o) == nil {
			delete(origins, o)
		}
	})
	for o, id := range origins {
		newOrigins = append(newOrigins, []any{id, o.Producer, o.Title, o.CitationFull, o.URLMain, o.DateAccessed, o.License.Name, o.License.URL, toJSON(o)})
	}
	return newEntities, newOrigins, err
}

func orEmpty(o meta.Object) meta.Object {
	if o == nil {
		return meta.Object{}
	}
	return o
}

func toJSON[T meta.Origin | meta.Dataset | meta.Column | meta.Object | []indicator.Choice | map[string]string](value T) json.RawMessage {
	text, _ := json.Marshal(value) // these types always encode
	return text
}

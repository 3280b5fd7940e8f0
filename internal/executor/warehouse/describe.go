package warehouse

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/etl/etl/internal/model/indicator"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/platform/activity"
)

// batchIndicators is how many indicators' metadata is held at once.
const batchIndicators = 2000

// describe writes everything but the values.
func (l *load) describe(ctx context.Context) error {
	work := activity.Begin(ctx, "describing indicators", len(l.after))
	defer work.End()
	origins := map[meta.Origin]int64{}
	var rows int64
	var describer indicator.Describer
	for entries := range slices.Chunk(l.after, batchIndicators) {
		var indicators, links [][]any
		for _, e := range entries {
			ind, err := describer.Describe(l.m.Manifest, l.m.Table(e.table), e.Selector)
			if err := cmp.Or(err, ctx.Err()); err != nil {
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
		if err := l.insert(ctx, map[string][][]any{"indicators": indicators, "indicator_origins": links}); err != nil {
			return err
		}
		work.Add(len(entries))
	}
	newEntities, newOrigins, err := l.shared(ctx, origins)
	if err != nil {
		return err
	}
	u, about := l.m.URI, l.m.Meta
	return l.insert(ctx, map[string][][]any{
		"entities": newEntities, "origins": newOrigins,
		"datasets": {{l.id, u.Path(), u.Namespace(), u.Version(), u.Name(), about.Title, about.Description,
			l.task.Private || l.m.Private, l.m.Sample, !about.Redistributable(), toJSON(about), l.task.Key, rows, l.now}},
	})
}

func (l *load) insert(ctx context.Context, tables map[string][][]any) error {
	for table, rows := range tables {
		if len(rows) == 0 {
			continue
		}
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
	for name, e := range l.entities {
		newEntities = append(newEntities, []any{e.id, name})
	}
	ids := []string{"NULL"} // SQL has no empty list.
	for _, id := range origins {
		ids = append(ids, strconv.FormatInt(id, 10))
	}
	err = l.db.each(ctx, "SELECT metadata::TEXT FROM origins WHERE id IN ("+strings.Join(ids, ",")+")", []any{&text}, func() {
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

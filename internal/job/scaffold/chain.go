package scaffold

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/platform/usage"
	"github.com/etl/etl/internal/tabular"
)

// chain writes a snapshot's meadow, garden and grapher steps. Its exported fields are what templates/steps.tmpl is told.
type chain struct {
	*Plan
	survey
	snapshot dag.URI
	regions  dag.URI // "" if the workspace has none
	entries  string  // for the DAG

	Name, Title string
	Tables      []tabular.Table // the snapshot's
	Table       tabular.Table   // the one that garden is made from
	MeadowTable string          // its name in meadow
	MeadowKey   []string

	From, Where, Unit      string // of garden
	Key, Measures, Charted []field
	Countries, Unique      bool // whether the key starts with countries, and whether it tells all rows apart
}

// field is a column that a step selects.
type field struct {
	Name, SQL, Title string
	Number           bool
	from             []*column // what a column of the key is made of
	frequency        string    // of a time whose periods differ in length, in SQL
}

// keyField makes a column of the garden table's key.
func keyField(name, sql string, from ...*column) *field {
	return &field{Name: name, SQL: sql, from: from}
}

func names(fields []field) (names []string) {
	for _, f := range fields {
		names = append(names, f.Name)
	}
	return names
}

// needsEntityAndTime is the note for data that cannot be charted as it is.
const needsEntityAndTime = "There is no grapher step, since a chart needs an entity and a time column. " +
	"If the data has both, name them with --entity and --time."

func (c *chain) uri(channel string) dag.URI {
	scheme := "data://"
	if c.snapshot.Private() {
		scheme = "data-private://"
	}
	return dag.URI(scheme + channel + "/" + withoutExtension(c.snapshot))
}

func (c *chain) step(channel string, deps ...dag.URI) { writeStep(c, "", c, channel, deps...) }

// writeStep plans a step's files, from the templates whose names have this prefix, and its entry in the DAG.
func writeStep[T any](c *chain, prefix string, data T, channel string, deps ...dag.URI) {
	u := c.uri(channel)
	for _, suffix := range []string{".sql", ".meta.yml"} {
		text, err := render(prefix+channel+suffix, data, c.ident)
		c.err = cmp.Or(c.err, err)
		if text != "" {
			c.create(u.Source()+suffix, text)
		}
	}
	c.entries += string(u) + ":\n"
	for _, dep := range deps {
		c.entries += "  - " + string(dep) + "\n"
	}
}

// write plans the steps, and returns their entries in the DAG.
func (c *chain) write(ctx context.Context, entityFlag, timeFlag string) (string, error) {
	c.loadKeywords(ctx)
	if err := c.meadow(ctx); err != nil {
		return "", err
	}
	if c.hasGuesses {
		c.err = cmp.Or(c.err, c.noteFirstRows(ctx))
	}
	times, err := c.chosen("--time", timeFlag)
	if err != nil {
		return "", err
	}
	time := c.findTime(ctx, times)
	// Columns of periods outweigh one that only holds years, such as the last with real data.
	w := c.findWide()
	if timeFlag == "" && w != nil && (time == nil || time.from[0].distinct == 1 || !hasWord(time.from[0], timeNames)) {
		if time, err = c.unpivot(ctx, w); err != nil {
			return "", err
		}
	}
	if time == nil && timeFlag != "" {
		return "", cmp.Or(c.err, usage.Errorf("--time: %s holds neither years nor dates; "+
			"say how they are spelled, as in --read date_format=%%d/%%m/%%Y", timeFlag))
	}
	entities, err := c.chosen("--entity", entityFlag)
	if err != nil {
		return "", err
	}
	c.garden(ctx, time, entities)
	return c.entries, c.err
}

// meadow picks the table that garden reads, and loads it.
func (c *chain) meadow(ctx context.Context) error {
	c.Table, c.MeadowTable = c.Tables[0], c.Name
	if len(c.Tables) > 1 {
		c.MeadowTable = c.Table.Name
		c.note("The file has %d tables. Meadow keeps them all, and garden reads the first, %s.", len(c.Tables), c.Table.Name)
	}
	c.From = "meadow." + c.ident(c.MeadowTable)
	return c.load(ctx, c.Table.Query, c.Table.Headings)
}

// keyMeadow gives meadow the columns behind garden's key, if they are a key there too, so that a diff can match its rows.
func (c *chain) keyMeadow(ctx context.Context, columns []*column) {
	var names, sql []string
	for _, column := range columns {
		if column.Name != periodHeading {
			names, sql = append(names, column.Name), append(sql, column.sql)
		}
	}
	if len(names) > 0 && c.count(ctx, fmt.Sprintf("SELECT 1 FROM (%s) GROUP BY %s HAVING count(*) > 1 OR %s IS NULL",
		c.Table.Query, strings.Join(sql, ", "), strings.Join(sql, " IS NULL OR "))) == 0 {
		c.MeadowKey = names
	}
}

// garden finds the key and the measures, and plans the steps.
func (c *chain) garden(ctx context.Context, time *field, among []*column) {
	deps := []dag.URI{c.uri("meadow")}
	entity, countries, unknown := c.findEntity(ctx, among, time)
	switch {
	case countries:
		c.Countries, deps = true, append(deps, c.regions)
		c.Key = append(c.Key, *keyField("country", "harmonize("+entity.sql+")", entity))
		if len(unknown) > 0 {
			c.note("Unknown country names (%d): %s. Map them with 'etl harmonize %s'.",
				len(unknown), firstFew(unknown), c.uri("garden").Path())
		}
	case entity != nil:
		c.Key = append(c.Key, *keyField("entity", asText(entity), entity))
	}
	if time != nil {
		c.Key = append(c.Key, *time)
	}
	if time != nil && time.frequency != "" {
		name := "frequency"
		if c.column(name) != nil {
			name = "period_length"
		}
		c.Key = append(c.Key, *keyField(name, time.frequency, time.from...))
		c.note("The periods differ in length, so the key has a column %s that keeps them apart.", name)
	}
	used := c.completeKey(ctx)
	if countries && c.Unique {
		c.askAboutNames(ctx, entity)
	}
	c.Measures = c.measures(ctx, used)
	if c.Unique {
		c.keyMeadow(ctx, used)
		c.noteKey()
	}
	c.Unit = c.unit(ctx)
	c.step("meadow", c.snapshot)
	c.step("garden", deps...)

	// Text is charted only where there are no numbers.
	c.Charted = slices.DeleteFunc(slices.Clone(c.Measures), func(m field) bool { return !m.Number })
	if len(c.Charted) == 0 {
		c.Charted = c.Measures
	}
	switch {
	case entity == nil || time == nil:
		c.note(needsEntityAndTime)
	case !c.Unique:
		c.note("There is no grapher step, since some rows share their %s. Sum or filter them in garden, and give it a primary_key.",
			strings.Join(names(c.Key), ", "))
	case len(c.Measures) == 0:
		c.note("There is no grapher step, since the data has no column besides its key.")
	default:
		c.step("grapher", c.uri("garden"))
	}
}

// completeKey leaves out the rows that lack an entity or a time, and adds dimensions. It returns the columns behind the key.
func (c *chain) completeKey(ctx context.Context) (used []*column) {
	if len(c.Key) == 0 {
		return nil
	}
	var raw, present []string
	for _, a := range c.Key {
		raw = append(raw, a.SQL)
		if slices.Contains(used, a.from[0]) {
			continue
		}
		used = append(used, a.from...)
		if a.from[0].nulls > 0 {
			present = append(present, a.from[0].sql+" IS NOT NULL")
			c.note("Rows with no %s: %d. Garden leaves them out, in its WHERE clause.", a.from[0].Name, a.from[0].nulls)
		}
	}
	if c.Countries {
		raw[0] = used[0].sql // there is no harmonize here
	}
	if len(present) > 0 {
		c.Where = "\nWHERE " + strings.Join(present, " AND ")
	}
	dimensions, unique := c.findDimensions(ctx, raw, used, c.Where)
	for _, d := range dimensions {
		c.Key = append(c.Key, *keyField(freeName(d.Name), asText(d), d))
	}
	c.Unique = unique
	return append(used, dimensions...)
}

func (c *chain) noteKey() {
	roles := names(c.Key)
	for i, a := range c.Key {
		if from := a.from[0].Name; from != a.Name && from != periodHeading {
			roles[i] += " (from " + from + ")"
		}
	}
	c.note("The key is %s.", strings.Join(roles, ", "))
}

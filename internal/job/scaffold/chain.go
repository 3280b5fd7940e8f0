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

// chain writes a snapshot's meadow, garden and grapher steps.
type chain struct {
	*Plan
	survey
	snapshot dag.URI
	regions  dag.URI // "" if the workspace has none
	title    string
	tables   []tabular.Table

	entries string // for the DAG
	// The name and the rows of the meadow table that garden reads.
	table, published string
}

// measure is a column of the garden table besides its key.
type measure struct {
	name, sql, title string
	number           bool
}

func (c *chain) uri(channel string) dag.URI {
	scheme := "data://"
	if c.snapshot.Private() {
		scheme = "data-private://"
	}
	return dag.URI(scheme + channel + "/" + withoutExtension(c.snapshot))
}

func (c *chain) step(channel, sql, spec string, deps ...dag.URI) {
	u := c.uri(channel)
	c.create(u.Source()+".sql", sql)
	if spec != "" {
		c.create(u.Source()+".meta.yml", spec)
	}
	c.entries += string(u) + ":\n"
	for _, dep := range deps {
		c.entries += "  - " + string(dep) + "\n"
	}
}

func selectList(items []string) string { return "SELECT\n    " + strings.Join(items, ",\n    ") + "\n" }

func (c *chain) alias(sql, name string) string {
	name = c.ident(name)
	if sql != name {
		return sql + " AS " + name
	}
	return sql
}

// write plans the steps, and returns their entries in the DAG.
func (c *chain) write(ctx context.Context, entityFlag, timeFlag string) (string, error) {
	c.reserved = c.ask(ctx, "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category <> 'unreserved'")
	from, err := c.meadow(ctx)
	if err != nil {
		return "", err
	}
	times, err := c.chosen("--time", timeFlag)
	if err != nil {
		return "", err
	}
	time := c.findTime(ctx, times)
	if years := c.yearColumns(); timeFlag == "" && years != nil && (time == nil || time.from[0].distinct == 1) {
		if from, time, err = c.unpivot(ctx, from, years); err != nil {
			return "", err
		}
	}
	if time == nil && timeFlag != "" {
		return "", cmp.Or(c.err, usage.Errorf("--time: %s holds neither years nor dates; say how they are spelled, as in --read date_format=%%d/%%m/%%Y", timeFlag))
	}
	entities, err := c.chosen("--entity", entityFlag)
	if err != nil {
		return "", err
	}
	c.garden(ctx, from, time, entities)
	return c.entries, c.err
}

// meadow writes the first step, loads its table, and returns that table's name in the next step.
func (c *chain) meadow(ctx context.Context) (string, error) {
	name, t := c.snapshot.Name(), c.tables[0]
	sql, query, titles := "SELECT * FROM snapshot."+c.ident(t.Name)+"\n", t.Query, t.Headings
	switch {
	case c.sdmx:
		t, titles = c.tables[len(c.tables)-1], map[string]string{}
		var columns []string
		for _, column := range t.Columns {
			// Without the alias, DuckDB would keep the id's own case.
			lower := strings.ToLower(column.Name)
			id := strings.Replace(c.ident(lower), lower, column.Name, 1)
			columns, titles[lower] = append(columns, c.alias(id, lower)), t.Titles[column.Name]
		}
		sql = "-- snapshot." + name + " has only the codes; the _labelled table adds their names.\n" + selectList(columns) + "FROM snapshot." + t.Name + "\n"
		query = selectList(columns) + "FROM (" + t.Query + ")"
	case len(c.tables) > 1:
		sql, name = "", t.Name
		for _, t := range c.tables {
			sql += fmt.Sprintf("CREATE TABLE %s AS SELECT * FROM snapshot.%[1]s;\n", c.ident(t.Name))
		}
		c.note("The file has %d tables. Meadow keeps them all, and garden reads the first, %s.", len(c.tables), name)
	}
	c.step("meadow", sql, "", c.snapshot)
	c.table, c.published = name, query
	return "meadow." + c.ident(name), c.load(ctx, query, titles)
}

// keyMeadow gives meadow the columns behind garden's key, if they are a key there too, so that a diff can match its rows.
func (c *chain) keyMeadow(ctx context.Context, columns []*column) {
	var names, sql []string
	for _, column := range columns {
		if column.Name != yearHeading {
			names, sql = append(names, column.Name), append(sql, column.sql)
		}
	}
	if len(names) > 0 && c.count(ctx, fmt.Sprintf("SELECT 1 FROM (%s) GROUP BY %s HAVING count(*) > 1 OR %s IS NULL",
		c.published, strings.Join(sql, ", "), strings.Join(sql, " IS NULL OR "))) == 0 {
		c.create(c.uri("meadow").Source()+".meta.yml", "tables:\n  "+scalar(c.table)+":\n    primary_key: "+list(names)+"\n")
	}
}

const yearHeading = "year_column"

// unpivot turns a column for each year into a row for each.
func (c *chain) unpivot(ctx context.Context, from string, years []*column) (string, *axis, error) {
	// By pattern, so that next year's column is not left behind.
	pattern, heading, value := "'^"+yearPrefix(years[0])+`\d{4}(_yr.*)?$'`, yearHeading, c.snapshot.Name()
	if c.column(value) != nil {
		value += "_value"
	}
	cast := "DOUBLE"
	if slices.ContainsFunc(years, func(y *column) bool { return y.text() && y.distinct > 0 }) {
		cast = "VARCHAR"
	}
	long := func(table string) string {
		return fmt.Sprintf("(\n    UNPIVOT (SELECT COLUMNS(lambda c: NOT regexp_matches(c, %[1]s)), COLUMNS(%[1]s)::%s FROM %s)\n    ON COLUMNS(%[1]s) INTO NAME %[4]s VALUE %s\n)",
			pattern, cast, table, heading, c.ident(value))
	}
	titles := map[string]string{value: c.title}
	for _, column := range c.columns {
		titles[column.Name] = column.title
		if column.distinct == 1 && column.text() && named(column, "indicator_name|series_name") {
			titles[value] = strings.Join(c.ask(ctx, "SELECT max(%s) FROM raw", column.sql), "")
		}
	}
	if err := c.load(ctx, "FROM "+long("raw"), titles); err != nil {
		return "", nil, err
	}
	return long(from), &axis{"year", `regexp_extract(` + heading + `, '\d{4}')::INTEGER`, []*column{c.column(heading)}}, nil
}

func (c *chain) garden(ctx context.Context, from string, time *axis, among []*column) {
	deps := []dag.URI{c.uri("meadow")}
	var key []axis
	comment := ""
	entity, countries, unknown := c.findEntity(ctx, among, time)
	switch {
	case countries:
		key, deps = append(key, axis{"country", "harmonize(" + entity.sql + ")", []*column{entity}}), append(deps, c.regions)
		comment = "-- harmonize gives each country its standard name, and stops at one that it does not know.\n"
		if c.column(entity.Name+"_label") != nil && c.sdmx {
			c.mapCodes(ctx, entity)
		} else if len(unknown) > 0 {
			c.note("Unknown country names (%d): %s. Map them with 'etl harmonize %s'.", len(unknown), sample(unknown), c.uri("garden").Path())
		}
	case entity != nil:
		key = append(key, axis{"entity", c.labelled(ctx, entity), []*column{entity}})
	}
	if time != nil {
		key = append(key, *time)
	}
	var used []*column
	var raw, present []string
	for _, a := range key {
		used, raw = append(used, a.from...), append(raw, a.sql)
		if a.from[0].nulls > 0 {
			present = append(present, a.from[0].sql+" IS NOT NULL")
			c.note("Rows with no %s: %d. Garden leaves them out, in its WHERE clause.", a.from[0].Name, a.from[0].nulls)
		}
	}
	if countries {
		raw[0] = entity.sql // there is no harmonize here
	}
	where := ""
	if len(present) > 0 {
		where = "\nWHERE " + strings.Join(present, " AND ")
	}
	var dimensions []*column
	unique := false
	if len(key) > 0 {
		dimensions, unique = c.findDimensions(ctx, raw, used, where)
	}
	for _, d := range dimensions {
		key, used = append(key, axis{freeName(d.Name), c.labelled(ctx, d), []*column{d}}), append(used, d)
	}
	var items, names, roles []string
	for _, a := range key {
		items, names = append(items, c.alias(a.sql, a.name)), append(names, a.name)
		roles = append(roles, a.name)
		if a.name != a.from[0].Name && a.from[0].Name != yearHeading {
			roles[len(roles)-1] += " (from " + a.from[0].Name + ")"
		}
	}
	measures := c.measures(ctx, used)
	for _, m := range measures {
		items = append(items, c.alias(m.sql, m.name))
	}
	spec := "dataset:\n  title: " + scalar(plain(c.title)) + "\n\ntables:\n  " + scalar(c.snapshot.Name()) + ":\n"
	if unique {
		spec += "    primary_key: " + list(names) + "\n"
		c.keyMeadow(ctx, used)
		c.note("The key is %s.", strings.Join(roles, ", "))
	}
	if len(measures) > 0 {
		spec += "    variables:\n"
	}
	unit := c.unit(ctx)
	for _, m := range measures {
		spec += fmt.Sprintf("      %s:\n        title: %s\n        unit: %s\n", scalar(m.name), scalar(m.title), quoted(map[bool]string{true: unit}[m.number]))
	}
	c.step("garden", comment+selectList(items)+"FROM "+from+where+"\n", spec, deps...)

	switch {
	case entity == nil || time == nil:
		c.note("There is no grapher step, since a chart needs an entity and a time column. If the data has both, name them with --entity and --time.")
	case !unique:
		c.note("There is no grapher step, since some rows share their %s. Sum or filter them in garden, and give it a primary_key.", strings.Join(names, ", "))
	case len(measures) == 0:
		c.note("There is no grapher step, since the data has no column besides its key.")
	default:
		c.grapher(names, measures)
	}
}

func (c *chain) grapher(key []string, measures []measure) {
	if slices.ContainsFunc(measures, func(m measure) bool { return m.number }) {
		measures = slices.DeleteFunc(measures, func(m measure) bool { return !m.number })
	}
	var items []string
	for _, name := range key {
		items = append(items, c.ident(name))
	}
	spec := ""
	if len(key) > 2 {
		spec = "tables:\n  " + scalar(c.snapshot.Name()) + ":\n    # Each combination of the key's other columns is an indicator of its own.\n" +
			"    primary_key: " + list(key) + "\n    variables:\n"
	}
	for _, m := range measures {
		items = append(items, c.ident(m.name))
		if len(key) > 2 {
			spec += fmt.Sprintf("      %s:\n        title: %s\n", scalar(m.name), quoted(m.title+": << "+strings.Join(key[2:], " >>, << ")+" >>"))
		}
	}
	sql := "-- Each column besides the key becomes a chart. Titles, units and origins come with the columns.\n"
	c.step("grapher", sql+selectList(items)+"FROM garden."+c.ident(c.snapshot.Name())+"\n", spec, c.uri("garden"))
}

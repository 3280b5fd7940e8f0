package warehouse

import (
	"fmt"
	"path"
	"strings"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/store"
)

// signature is in the comment of every ordinary table that etl makes.
const signature = "Loaded by etl"

// familyOf is a dataset's path without its version. A new version takes over the tables, so that dashboards keep working.
func familyOf(u dag.URI) string { return path.Join(u.Channel(), u.Namespace(), u.Name()) }

// tableName is <channel>_<namespace>_<dataset>, then _<table> unless that is the dataset's name. It needs no quotes.
func tableName(u dag.URI, table string) string {
	name := familyOf(u)
	if table != u.Name() {
		name += "_" + table
	}
	return shorten(strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' || r > 127 {
			return r
		}
		return '_'
	}, strings.ToLower(name)))
}

// shorten fits a name into 63 bytes. PostgreSQL would cut it off there, and so make two names one.
func shorten(name string) string {
	const limit, hashed = 63, 8
	if len(name) <= limit {
		return name
	}
	return strings.ToValidUTF8(name[:limit-hashed-1], "") + "_" + store.Sum([]byte(name)).MD5[:hashed]
}

func quotedColumn(name string) string { return duck.Ident(shorten(name)) }

func quotedColumns(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = quotedColumn(name)
	}
	return strings.Join(quoted, ", ")
}

// commentsOn returns the statements that describe a table and each of its columns.
func commentsOn(name string, m *dataset.Manifest, t *dataset.Table, hasKey bool) string {
	lines := meta.Union(m.Warnings(), m.Meta.Title, m.Meta.Description, t.Title, t.Description)
	for _, o := range t.Origins() {
		lines = meta.Union(lines, "Source: "+strings.Join(meta.Union(nil, o.Producer, o.Title, o.CitationFull), "; "))
	}
	if len(t.PrimaryKey) > 0 && !hasKey {
		lines = append(lines, "Unique by "+strings.Join(t.PrimaryKey, ", ")+"; memory_limit had no room to index that as a primary key.")
	}
	lines = append(lines, fmt.Sprintf("%s from %s/%s.", signature, m.URI.Path(), t.Name))
	statements := []string{"COMMENT ON TABLE " + duck.Ident(name) + " IS " + comment(lines)}
	for _, c := range t.Columns {
		label := c.Label()
		lines := meta.Union(nil, label.Title, label.Description)
		if label.Unit != "" {
			lines = append(lines, "Unit: "+label.Unit)
		}
		if shorten(c.Name) != c.Name {
			lines = append(lines, "Full name: "+c.Name)
		}
		statements = append(statements, "COMMENT ON COLUMN "+duck.Ident(name)+"."+quotedColumn(c.Name)+" IS "+comment(lines))
	}
	return strings.Join(statements, ";\n")
}

func comment(lines []string) string {
	if len(lines) == 0 {
		return "NULL"
	}
	return duck.Literal(strings.ReplaceAll(strings.Join(lines, "\n"), "\x00", ""))
}

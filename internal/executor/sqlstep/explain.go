package sqlstep

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/etl/etl/internal/executor/sqlstep/regions"
	"github.com/etl/etl/internal/executor/sqlstep/series"
	"github.com/etl/etl/internal/executor/sqlstep/sqltext"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/yamlfile"
)

// cause is DuckDB's message without its excerpt, which shows our wrapping and not the author's text.
func cause(err error) string {
	message, _, _ := strings.Cut(err.Error(), "\nLINE ")
	return cmp.Or(unrepeatableCall(message), strings.TrimSpace(message))
}

// explain gives an error of DuckDB's, if any, its file and line and the names in scope.
func (s *session) explain(st sqltext.Statement, err error) error {
	if err == nil {
		return nil
	}
	message := strings.TrimPrefix(cause(err), "Invalid Input Error: ")
	line := lineOfCall(st, err.Error())
	message = series.Explain(st.Text, regions.Reword(message, st.Text))
	lines := strings.Split(s.sources[st.File], "\n")
	if m := regexp.MustCompile(`\nLINE (\d+):`).FindStringSubmatch(err.Error()); m != nil && line > 0 {
		n, _ := strconv.Atoi(m[1])
		line = min(st.Line+n-1, st.At(len(st.Tokens)-1).Line)
		if line <= len(lines) {
			message += fmt.Sprintf("\n%5d | %s", line, strings.TrimRight(lines[line-1], "\r"))
		}
	}
	switch kind, _, _ := strings.Cut(message, " Error: "); kind {
	case "Permission":
		message += "\nA step reads only what the DAG declares: make the file a snapshot, or put it beside the step as " +
			s.task.URI.Name() + ".<table>.csv and read step.<table>." + s.inScope(st)
	case "Catalog", "Binder":
		// DuckDB's suggestions for tables come from its own catalogs.
		internal := regexp.MustCompile(`\nDid you mean "(pg_|sqlite_|duckdb_|information_schema|system\.|temp\.)[^\n]*`)
		message = internal.ReplaceAllString(message, "") + s.inScope(st)
	case "Out of Memory":
		message, _, _ = strings.Cut(message, "\n")
		message += "\nRaise memory_limit in etl.yml, or run with fewer --workers."
	}
	return yamlfile.Errorf(st.File, line, "%s", message)
}

func (s *session) inScope(st sqltext.Statement) string {
	const shownTables, shownColumns = 30, 60
	named := mentions{}
	named.add(st)
	var text strings.Builder
	for _, err := range s.unread {
		fmt.Fprintf(&text, "\n%v", err)
	}
	var names []string
	for _, src := range s.scope {
		columns := make([]string, 0, len(src.columns))
		for _, c := range src.columns[:min(shownColumns, len(src.columns))] {
			columns = append(columns, duck.Printable(c.Name))
		}
		if len(src.columns) > shownColumns {
			columns = append(columns, "...")
		}
		entry := src.label() + " (" + strings.Join(columns, ", ") + ")"
		if !named[strings.ToLower(src.name)] {
			names = append(names, entry)
			continue
		}
		names = slices.Insert(names, 0, entry)
		if src.collides && named[src.channel] {
			fmt.Fprintf(&text, "\n%s.%s is ambiguous; for %s write %s", src.channel, src.name, src.input.URI, src.label())
		}
	}
	// These were not opened, since the SQL does not name them.
	for _, input := range s.task.Inputs {
		if input.Snapshot != nil && !named[input.URI.Channel()] {
			names = append(names, "snapshot."+input.URI.Name())
		}
	}
	for _, f := range s.task.Side {
		name, ext := s.sideName(f)
		opened := named[sideSchema] && named[name]
		if ext == "csv" && !opened {
			names = append(names, sideSchema+"."+name)
		}
	}
	if len(names) == 0 {
		return text.String() + "\nNo table is in scope; a step reads the dependencies that the DAG gives it."
	}
	if len(names) > shownTables {
		names = append(names[:shownTables], fmt.Sprintf("and %d more", len(names)-shownTables))
	}
	return text.String() + "\nIn scope:\n  " + strings.Join(names, "\n  ")
}

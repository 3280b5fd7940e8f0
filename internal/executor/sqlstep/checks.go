package sqlstep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/etl/etl/internal/executor/sqlstep/lineage"
	"github.com/etl/etl/internal/executor/sqlstep/sqltext"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/platform/activity"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/sqltype"
	"github.com/etl/etl/internal/platform/yamlfile"
)

// test is a condition on a written table.
type test struct {
	claim     string // in words
	offenders string // a SELECT that must be empty
	probe     string // a cheaper SELECT that is empty only if offenders is; optional
	line      int
	remedy    string
	suspects  []string // the columns that it is about
	fault     string   // what makes a suspect the one at fault in a row, with %s for its name; optional
	isKey     bool
	custom    bool // written in SQL by the author
	oneThread bool // Its result may depend on the order of rows.
}

// verify runs every test on the files as written, and reports all that fail.
func (s *session) verify(ctx context.Context, outputs []output, tables []dataset.Table) error {
	defer activity.Begin(ctx, "checking its tables", 0).End()
	if err := s.settle(ctx, s.readInOrder); err != nil {
		return err
	}
	if err := s.mountWritten(ctx, outputs, tables); err != nil {
		return err
	}
	var failures []error
	for i := range tables {
		t := &tables[i]
		for _, test := range s.tests(t) {
			t.Checks = append(t.Checks, test.claim)
			if test.isKey && outputs[i].isCopy(t) {
				continue // The step that wrote these bytes has checked the same key.
			}
			failure, err := s.runTest(ctx, t, test)
			if err != nil {
				// The transaction is over, so no further test can run.
				err = yamlfile.Errorf(s.spec.File, test.line, "cannot check that %s: %s", test.claim, cause(err))
				return errors.Join(append(failures, err)...)
			}
			if failure != "" {
				failures = append(failures, yamlfile.Errorf(s.spec.File, test.line, "%s", failure))
			}
		}
	}
	return cmp.Or(s.names.Err(), errors.Join(failures...))
}

// mountWritten lets checks in SQL name the step's tables.
func (s *session) mountWritten(ctx context.Context, outputs []output, tables []dataset.Table) error {
	for i := 0; len(s.checks) > 0 && i < len(tables); i++ {
		name, drop := duck.Ident(tables[i].Name), ""
		if !outputs[i].stored {
			// Scratch of the same name would hide the output.
			sameName := "lower(table_name) = lower(" + duck.Literal(tables[i].Name) + ")"
			scratch, err := s.Strings(ctx, "SELECT table_name FROM duckdb_tables() WHERE temporary AND "+sameName)
			if err != nil {
				return err
			}
			if len(scratch) > 0 {
				drop = "DROP TABLE temp." + name + ";"
			}
		}
		if err := s.Exec(ctx, drop+"CREATE OR REPLACE TEMP VIEW "+name+" AS "+readParquet(s.written(&tables[i]))); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) tests(t *dataset.Table) []test {
	rows := readParquet(s.written(t))
	var tests []test
	if key := duck.Idents(t.PrimaryKey); key != "" {
		null := joinColumns(t.PrimaryKey, "%s IS NULL", " OR ")
		tests = append(tests, test{
			claim:     fmt.Sprintf("its key (%s) is unique and not null", strings.Join(t.PrimaryKey, ", ")),
			probe:     orderProbe(rows, t.PrimaryKey),
			isKey:     true,
			offenders: fmt.Sprintf("%s QUALIFY count(*) OVER (PARTITION BY %s) > 1 OR %s", rows, key, null),
			suspects:  t.ColumnNames(), // Those that differ within a key may be what it lacks.
			fault:     "%[1]s IS DISTINCT FROM first(%[1]s) OVER (PARTITION BY " + strings.ReplaceAll(key, "%", "%%") + ")",
			line:      s.spec.Line("tables", t.Name, "primary_key"),
			remedy:    "Combine or filter these rows, or add to tables." + t.Name + ".primary_key the column that tells them apart.",
		})
	}
	var floats []string
	for _, c := range t.Columns {
		if s.isGrapher() && sqltype.IsFloat(c.Type) {
			floats = append(floats, c.Name)
		}
	}
	if len(floats) > 0 {
		tests = append(tests, test{
			claim:     "every number is finite",
			offenders: rows + " WHERE " + joinColumns(floats, "NOT isfinite(%s)", " OR "),
			probe:     finiteProbe(s.written(t)),
			suspects:  floats,
			fault:     "NOT isfinite(%s)",
			remedy:    "Write if(isfinite(x), x, NULL) to get null in place of inf and nan.",
		})
	}
	for i, check := range s.spec.Tables[t.Name].Checks {
		if ReadsPrevious(check.SQL) {
			continue
		}
		test := s.declared(check, t, s.spec.CheckLine(t.Name, i))
		test.claim = cmp.Or(check.Name, test.claim)
		tests = append(tests, test)
	}
	return tests
}

// orderProbe is a SELECT that is empty if key is not null, and rises from each row to the next. That proves the key
// unique in a table that was sorted by it, in one pass that holds nothing in memory. Any other table takes the full test.
func orderProbe(rows string, key []string) string {
	null := joinColumns(key, "%s IS NULL", " OR ")
	return fmt.Sprintf("SELECT 1 FROM (SELECT row(%s) AS key, %s AS lacks %s) QUALIFY lacks OR key <= lag(key) OVER ()",
		duck.Idents(key), null, rows)
}

// finiteProbe is a SELECT that is empty if a Parquet file's footer shows that all its floats are finite.
// Our DuckDB gives no bounds to a chunk that holds a NaN. Other writers pass over NaNs, so their bounds prove nothing.
func finiteProbe(path string) string {
	return fmt.Sprintf(`SELECT 1 FROM parquet_metadata(%[1]s) WHERE type IN ('FLOAT', 'DOUBLE') AND (stats_null_count = num_values
		OR isfinite(TRY_CAST(stats_min_value AS DOUBLE)) AND isfinite(TRY_CAST(stats_max_value AS DOUBLE))) IS NOT TRUE
		UNION ALL SELECT 1 FROM parquet_file_metadata(%[1]s) WHERE starts_with(created_by, %[2]s) IS NOT TRUE`,
		duck.File(path), duck.Literal("DuckDB version "+duck.Version+" "))
}

// keyProbe is a SELECT that is empty if key is unique and not null in rows.
func keyProbe(rows string, key []string) string {
	null := joinColumns(key, "%s IS NULL", " OR ")
	return fmt.Sprintf("SELECT 1 %s GROUP BY %s HAVING count(*) > 1 OR %s", rows, duck.Idents(key), null)
}

func joinColumns(columns []string, format, separator string) string {
	parts := make([]string, len(columns))
	for i, c := range columns {
		parts[i] = fmt.Sprintf(format, duck.Ident(c))
	}
	return strings.Join(parts, separator)
}

func (s *session) declared(c meta.Check, table *dataset.Table, line int) test {
	t, rows := test{line: line}, readParquet(s.written(table))
	switch {
	case c.Range != nil:
		var claims, outside []string
		for _, bound := range [][3]string{{c.Range.Min, "at least", "<"}, {c.Range.Max, "at most", ">"}} {
			if bound[0] != "" {
				claims = append(claims, bound[1]+" "+bound[0])
				outside = append(outside, duck.Ident(c.Range.Column)+" "+bound[2]+" "+boundLiteral(bound[0]))
			}
		}
		t.claim = c.Range.Column + " is " + strings.Join(claims, " and ")
		if column := table.Column(c.Range.Column); column != nil && sqltype.IsFloat(column.Type) {
			outside = append(outside, "isnan("+duck.Ident(column.Name)+")")
		}
		t.suspects = []string{c.Range.Column}
		t.offenders = rows + " WHERE " + strings.Join(outside, " OR ")
	case c.AcceptedValues != nil:
		t.claim = c.AcceptedValues.Column + " is one of " + strings.Join(c.AcceptedValues.Values, ", ")
		t.suspects = []string{c.AcceptedValues.Column}
		write := duck.Literal
		if column := table.Column(c.AcceptedValues.Column); column != nil && sqltype.IsNumber(column.Type) {
			write = boundLiteral
		}
		var values []string
		for _, value := range c.AcceptedValues.Values {
			values = append(values, write(value))
		}
		t.offenders = fmt.Sprintf("%s WHERE %s NOT IN (%s)", rows, duck.Ident(c.AcceptedValues.Column), strings.Join(values, ", "))
	case c.SQL != "":
		written := sqltext.Split(s.spec.File, c.SQL, line)[0].Text
		t.claim = "no row matches " + strings.Join(strings.Fields(written), " ")
		t.offenders = s.checks[c.SQL].Text
		t.custom = true
		t.oneThread = !s.orderFreeChecks[c.SQL]
	default:
		t.claim = notNullClaim(c.NotNull)
		t.suspects = c.NotNull
		t.fault = "%s IS NULL"
		t.offenders = rows + " WHERE " + joinColumns(c.NotNull, t.fault, " OR ")
	}
	return t
}

// ReadsPrevious reports whether a check's SQL reads a table of the previous release.
// The gate runs such a check, since a build depends on one commit alone.
func ReadsPrevious(sql string) bool {
	tokens := sqltext.Tokenize(sql, 1)
	inSchema, isAlias := false, false
	for i, token := range tokens {
		if token.Name() == "previous" && token.Kind != sqltext.String {
			qualifies := i+1 < len(tokens) && tokens[i+1].Is(".")
			if qualifies && i > 0 && tokens[i-1].Is("from", "join") {
				return true
			}
			inSchema = inSchema || qualifies
			isAlias = isAlias || !qualifies
		}
	}
	return inSchema && !isAlias
}

// checksInSQL returns the statement of each such check and of each parameter, and its text in the spec.
func (s *session) checksInSQL(ctx context.Context) (checks []sqltext.Statement, texts []string, err error) {
	add := func(owner, text string, line int) error {
		statements := sqltext.Split(s.spec.File, text, line)
		if len(statements) != 1 || !isQuery(statements[0]) {
			return yamlfile.Errorf(s.spec.File, line, "a %s's sql is one SELECT", owner)
		}
		st, err := s.resolveSideFiles(ctx, statements[0])
		checks, texts = append(checks, st), append(texts, text)
		return err
	}
	for _, table := range s.spec.TableNames() {
		for i, check := range s.spec.Tables[table].Checks {
			if check.SQL != "" {
				err = cmp.Or(err, add("check", check.SQL, s.spec.CheckLine(table, i)))
			}
		}
	}
	queries := s.spec.Queries()
	for _, name := range slices.Sorted(maps.Keys(queries)) {
		err = cmp.Or(err, add("parameter", queries[name], s.spec.Line("parameters", name)))
	}
	return checks, texts, err
}

// traceCheck notes whether a check or a parameter gives the same rows whatever the order and keys of the tables that it reads.
func (s *session) traceCheck(p *program, text string, plan []byte) {
	tables := maps.Clone(p.tables)
	if last := p.statements[len(p.statements)-1]; last.isPlainSelect() {
		tables[lineage.TableKey("main", s.task.URI.Name())] = last.plan.Columns
	}
	analysis, err := lineage.Analyze(plan, tables, nil)
	if err != nil {
		return
	}
	unknown := map[string]lineage.Rows{}
	for _, key := range analysis.Reads {
		rows := lineage.InputRows(len(tables[key]), nil)
		rows.Order = lineage.Shuffled
		unknown[key] = rows
	}
	s.orderFreeChecks[text] = analysis.Timing(unknown, nil).Hazard == nil
	for _, key := range analysis.Reads {
		if !s.orderFreeChecks[text] && strings.HasPrefix(key, lineage.TableKey("temp", "")) {
			s.readInOrder = append(s.readInOrder, key)
		}
	}
}

// boundLiteral writes a number bare, since a quoted 0.5 would be rounded to fit a column of integers.
func boundLiteral(bound string) string {
	if _, err := strconv.ParseFloat(bound, 64); err == nil && strings.Trim(bound, "0123456789+-._eE") == "" {
		return "(" + bound + ")"
	}
	return duck.Literal(bound)
}

// runTest returns what is wrong, with the first offending rows, or "".
func (s *session) runTest(ctx context.Context, table *dataset.Table, t test) (string, error) {
	if err := s.useThreads(ctx, !t.oneThread); err != nil {
		return "", err
	}
	count := func(query string) (n int64, err error) {
		err = s.QueryRowContext(ctx, "SELECT count(*) FROM ("+query+"\n)").Scan(&n)
		return n, err
	}
	n, err := count(cmp.Or(t.probe, t.offenders))
	if err == nil && n > 0 && t.probe != "" {
		n, err = count(t.offenders)
	}
	if err != nil || n == 0 {
		return "", err
	}
	return s.describeFailure(ctx, table, t, n)
}

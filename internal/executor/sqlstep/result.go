package sqlstep

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/files"
	"github.com/etl/etl/internal/platform/xlsx"
)

// Result is the answer to a query, which has not been computed yet.
type Result struct {
	Conn  *duck.Conn
	Query string // gives the rows

	session *session
	last    *statement
	// allowsUnknownNames is set inside a step, where those names may be just what the query looks for.
	allowsUnknownNames bool
}

// Err reports a fault that showed only as the rows were read, such as an unknown country.
func (r Result) Err() error {
	if r.allowsUnknownNames {
		return nil
	}
	return r.session.names.Err()
}

// describe gives the result, as a dataset's one table, the metadata that a step would inherit.
func (r Result) describe(ctx context.Context) (*dataset.Manifest, error) {
	columns, err := r.Conn.Describe(ctx, r.Query)
	if err != nil {
		return nil, err
	}
	t := dataset.Table{Name: "_result"}
	for i, c := range columns {
		column := dataset.Column{Name: c.Name, Type: c.Type}
		if traced := r.last.plan.Columns; len(traced) == len(columns) {
			column.Lineage = traced[i].Lineage()
		}
		t.Columns = append(t.Columns, column)
	}
	task := r.session.task
	m, err := dataset.Describe(&dataset.Manifest{URI: task.URI, Tables: []dataset.Table{t}}, &meta.Spec{}, task.Inputs)
	if err != nil {
		return nil, err
	}
	m.Meta.Title, m.Meta.Description = "", "" // Those of an input need not hold for what a query makes of it.
	return m, nil
}

// WriteXLSX writes the result as a workbook, with a sheet of titles, units and citations.
func (r Result) WriteXLSX(ctx context.Context, out io.Writer) error {
	m, err := r.describe(ctx)
	if err != nil {
		return err
	}
	// One row more than fits is enough for a refusal.
	err = r.Conn.Exec(ctx, fmt.Sprintf("CREATE OR REPLACE TEMP TABLE _sheet AS FROM (%s) LIMIT %d", r.Query, xlsx.MaxRows+1))
	if err != nil {
		return err
	}
	return xlsx.Write(ctx, r.Conn, "FROM _sheet", m.About(&m.Tables[0]), out)
}

// WriteParquet writes the result with the types that a step would store. Any warnings go in the file's own metadata.
func (r Result) WriteParquet(ctx context.Context, out io.Writer) error {
	m, err := r.describe(ctx)
	if err != nil {
		return err
	}
	var list []string
	for i, c := range m.Tables[0].Columns {
		list = append(list, fmt.Sprintf("CAST(#%d AS %s) AS %s", i+1, storedType(c.Type), duck.Ident(c.Name)))
	}
	options := []string{"FORMAT parquet"}
	if warnings := m.Warnings(); warnings != nil {
		options = append(options, "KV_METADATA {warning: "+duck.Literal(strings.Join(warnings, " "))+"}")
	}
	path := r.session.newPath("result.parquet")
	err = r.Conn.Exec(ctx, fmt.Sprintf("COPY (SELECT %s FROM (%s)) TO %s (%s)",
		strings.Join(list, ", "), r.Query, duck.Literal(path), strings.Join(options, ", ")))
	if err != nil {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(out, files.Stoppable(ctx, file))
	return err
}

// trace finds the lineage of a query's statements. Where it cannot, each column will cite every input.
// It fails only if the lineage shows that the query would turn numbers into text.
func (s *session) trace(ctx context.Context, statements []*statement) error {
	p := &program{statements: statements, isQuery: true}
	if s.dryRun(ctx, p) != nil || !p.traced { // The real run reports any mistake.
		statements[len(statements)-1].plan.Columns = nil
	}
	return s.refuseBlanksAmongNumbers(ctx, statements)
}

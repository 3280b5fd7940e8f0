package pull

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/platform/download"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/tabular"
)

// shape is what a file holds. A format that etl does not read has no tables.
type shape struct {
	Coverage
	Tables      []table  `json:"tables"`
	ContentHash string   `json:"content_hash,omitempty"`
	TablesHash  string   `json:"tables_hash,omitempty"` // their headings and their rows, in no order
	opening     string   // the file's first words
	absent      []string // dimensions of an SDMX structure that the data lacks
	warnings    []string

	// forStep are the tables themselves, if they were asked for. Their files are in scratch, which goes with the job's own.
	forStep []tabular.Table
	scratch string
}

type table struct {
	Name    string   `json:"name"`
	Columns []string `json:"columns"`
	Rows    int64    `json:"rows"`
}

func (s *shape) rows() int64 {
	if s == nil || len(s.Tables) == 0 {
		return Unknown
	}
	var n int64
	for _, t := range s.Tables {
		n += t.Rows
	}
	return n
}

// examine reads a file to its end, and fails unless it is fit to be this snapshot.
func (j *job) examine(ctx context.Context, file string, forStep bool) (*shape, error) {
	if err := j.cores.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer j.cores.Release(1)
	head, err := readHead(file)
	if err != nil {
		return nil, err
	}
	ext := strings.ToLower(j.d.URI.Ext())
	if err := j.refuseErrorPage(ctx, head, ext); err != nil {
		return nil, err
	}
	switch {
	case ext == "sdmx":
		return j.examineSDMX(ctx, file, forStep)
	case j.d.Source.AllowUnreadable || tabular.IsReadOnDemand(j.asTables(file)) && !j.feedsSQL():
		return &shape{}, nil
	}
	s, err := j.examineTables(ctx, file, forStep)
	if errors.Is(err, tabular.ErrNotTabular) {
		return &shape{}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("%w\nIf only a script step is to read this file, set source.allow_unreadable: true in %s", err, j.d.Path)
	}
	s.opening = download.Quote(head)
	return s, nil
}

func (j *job) asTables(file string) tabular.File {
	return tabular.File{Path: file, Label: path.Base(j.d.URI.Path()), Name: j.d.URI.Name(), Ext: j.d.URI.Ext(), Read: j.d.Read}
}

// feedsSQL reports whether the SQL of a step that depends on the snapshot names its table.
func (j *job) feedsSQL() bool {
	table := regexp.MustCompile(`(?i)snapshot(/[^"]*)?"?\s*\.\s*"?` + regexp.QuoteMeta(j.d.URI.Name()) + `\b`)
	return slices.ContainsFunc(j.readers(j.d), func(step *dag.Step) bool {
		sql, _ := fs.ReadFile(j.ws.Sources, step.URI.Source()+".sql") // A script step has none.
		return table.Match(sql)
	})
}

const headSize = 8 << 10

func readHead(file string) ([]byte, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, headSize))
}

func (j *job) examineTables(ctx context.Context, file string, forStep bool) (*shape, error) {
	scratch, err := os.MkdirTemp(j.scratch, "read")
	if err != nil {
		return nil, err
	}
	if !forStep {
		defer os.RemoveAll(scratch)
	}
	if file, err = filepath.Abs(file); err != nil {
		return nil, err
	}
	memory := j.ws.Settings.MemoryBytes() / uint64(runtime.GOMAXPROCS(0))
	conn, err := duck.Open(ctx, duck.Options{Memory: memory, Spill: filepath.Join(scratch, "spill")})
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	tables, err := tabular.Open(ctx, conn, scratch, j.asTables(file))
	if err != nil {
		return nil, err
	}
	s := &shape{}
	if forStep {
		s.forStep, s.scratch = tables, scratch
	}
	seen := periods{}
	var numbers uint64
	var contents []string
	for _, t := range tables {
		summary := table{Name: t.Name, Rows: t.Rows}
		for _, c := range t.Columns {
			summary.Columns = append(summary.Columns, c.Name)
		}
		s.Tables = append(s.Tables, summary)
		sum, err := scanTable(ctx, conn, t, seen)
		if err != nil {
			return nil, err
		}
		numbers += sum.numbers
		contents = append(contents, digest(summary), digest(t.Headings), digest(t.Titles), fmt.Sprint(sum.rows))
	}
	s.TablesHash = digest(contents)
	s.Coverage = seen.coverage(digest(numbers))
	return s, nil
}

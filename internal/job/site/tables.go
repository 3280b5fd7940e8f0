package site

import (
	"context"
	"fmt"
	"slices"

	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/indicator"
	"github.com/etl/etl/internal/platform/parallel"
)

// dataFormat is raised when the same table would give other files.
const dataFormat = 3

// tableData is all that comes from a table's bytes. The ledger keeps it for the next time.
type tableData struct {
	Files      []string   `json:"files"` // of its series
	Preview    [][]string `json:"preview"`
	Parquet    download   `json:"parquet"`
	CSV        download   `json:"csv"`
	Indicators []outline  `json:"indicators"`
	Entities   []string   `json:"entities,omitempty"` // of all its indicators
	Places     []place    `json:"places,omitempty"`
}

// table is a table of the site, with what is known of its bytes so far.
type table struct {
	*tableData
	e   *entry
	t   *dataset.Table
	key string // changes whenever its files would
}

func newTable(e *entry, t *dataset.Table) *table {
	key := fmt.Appendf(nil, "%d %s %q %s %q %t %t", dataFormat, e.URI, t.Name, t.MD5, t.PrimaryKey, e.Withheld, e.NoValues)
	for _, c := range t.Columns {
		key = append(append(key, ','), c.Meta.Role...) // Roles decide which columns are indicators.
	}
	return &table{&tableData{}, e, t, shortHash(key)}
}

// dir holds the pages of its indicators. It is one folder down from the dataset's, so no name can clash with index.html.
func (t *table) dir() string { return t.e.dir() + indicator.Slug(t.t.Name) + "/" }

func (t *table) cells() int64 { return t.t.Rows * int64(len(t.t.Columns)) }

// files lists all that was written from the table's bytes.
func (d *tableData) files() []string {
	return slices.DeleteFunc(append([]string{d.Parquet.File, d.CSV.File}, d.Files...), func(name string) bool { return name == "" })
}

// readChanged reads every table whose files the folder does not have as they were last written.
func (w *writer) readChanged(ctx context.Context) error {
	kept := make([]bool, len(w.tables))
	err := parallel.For(ctx, parallel.Cores(), len(w.tables), func(ctx context.Context, i int) error {
		data := w.out.old.Tables[w.tables[i].key]
		if data != nil && w.out.keep(ctx, data.files()) {
			w.tables[i].tableData, kept[i] = data, true
		}
		return nil
	})
	if err != nil {
		return err
	}
	var changed []*table
	for i, t := range w.tables {
		w.out.next.Tables[t.key] = t.tableData
		if !kept[i] {
			changed = append(changed, t)
		}
	}
	return w.read(ctx, w.tasks(changed))
}

// tasks lists the work that gives all of some tables' files.
func (w *writer) tasks(tables []*table) (tasks []task) {
	// A grapher table is often its garden table, byte for byte.
	twins := map[string][]*table{}
	for _, t := range tables {
		if !t.e.Withheld {
			twins[t.t.MD5] = append(twins[t.t.MD5], t)
		}
	}
	for _, t := range tables {
		if t.e.Charted() {
			tasks = append(tasks, w.allSeries(t))
		}
		if t.holdsPlaces() {
			tasks = append(tasks, task{table: t, work: t.readPlaces})
		}
		same := twins[t.t.MD5]
		if len(same) > 0 && same[0] == t {
			tasks = append(tasks, w.downloads(same...))
		}
	}
	return tasks
}

package site

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/indicator"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/files"
	"github.com/etl/etl/internal/platform/parallel"
)

const (
	// dataFormat is raised when the same table would give other files.
	dataFormat  = 2
	previewRows = 10
	// csvCells saves writing a CSV that would be too large to offer, even compressed.
	csvCells = 100_000_000
	// largestFile is the size past which common hosts refuse a file.
	largestFile = 100_000_000
)

// tableData is all that comes from a table's bytes. The ledger keeps it for the next time.
type tableData struct {
	Files      []string   `json:"files"`
	Preview    [][]string `json:"preview"`
	Parquet    download   `json:"parquet"`
	CSV        download   `json:"csv"`
	Indicators []outline  `json:"indicators"`
	Entities   []string   `json:"entities,omitempty"` // of all its indicators
	Places     []place    `json:"places,omitempty"`
}

// download is zero where none is offered.
type download struct {
	File  string `json:"file"`
	Bytes int64  `json:"bytes"`
}

// Compressed reports whether the file is in gzip form.
func (d download) Compressed() bool { return strings.HasSuffix(d.File, ".gz") }

// tableJob is a table that must be read.
type tableJob struct {
	*tableData
	e    *entry
	t    *dataset.Table
	key  string
	path string
}

func tableDir(e *entry, t *dataset.Table) string { return e.dir() + indicator.Slug(t.Name) + "/" }

func (w *writer) tables(ctx context.Context) error {
	var jobs []*tableJob
	for _, e := range w.datasets() {
		for i := range e.Tables {
			t := &e.Tables[i]
			key := shortHash(fmt.Appendf(nil, "%d %s %q %s %q %t", dataFormat, e.URI, t.Name, t.MD5, t.PrimaryKey, e.Withheld))
			data := w.out.old.Tables[key]
			if data == nil || !w.out.keep(data.Files) {
				path, err := w.files.Path(ctx, e.Manifest, t.File())
				if err != nil {
					return err
				}
				data = &tableData{}
				jobs = append(jobs, &tableJob{data, e, t, key, path})
			}
			w.data[t], w.out.next.Tables[key] = data, data
		}
	}
	if err := w.readTables(ctx, jobs); err != nil {
		return err
	}
	for _, job := range jobs {
		for _, d := range []download{job.Parquet, job.CSV} {
			if d.File != "" {
				job.Files = append(job.Files, d.File)
			}
		}
	}
	return w.places()
}

// tableTask is one piece of work on a table, which needs a connection.
type tableTask struct {
	*tableJob
	work func(context.Context, *duck.Conn) error
	// threads is how many DuckDB may use. Those that it cannot keep busy spin, and take time from the other tasks.
	threads int
}

func (w *writer) tasks(jobs []*tableJob) (tasks []tableTask) {
	// A grapher table is often its garden table, byte for byte.
	twins := map[string][]*tableJob{}
	for _, job := range jobs {
		if !job.e.Withheld {
			twins[job.t.MD5] = append(twins[job.t.MD5], job)
		}
	}
	for _, job := range jobs {
		if job.e.Charted() {
			series := func(ctx context.Context, conn *duck.Conn) error { return w.series(ctx, conn, job) }
			tasks = append(tasks, tableTask{job, series, 1})
		}
		if job.holdsPlaces() {
			tasks = append(tasks, tableTask{job, job.readPlaces, 1})
		}
		same := twins[job.t.MD5]
		if len(same) == 0 || same[0] != job {
			continue
		}
		threads := parallel.Cores()
		if slices.ContainsFunc(same, func(twin *tableJob) bool { return twin.e.Charted() }) {
			threads = max(1, threads-1) // Its series take a core for about as long.
		}
		downloads := func(ctx context.Context, conn *duck.Conn) error { return w.downloads(ctx, conn, same) }
		tasks = append(tasks, tableTask{job, downloads, threads})
	}
	return tasks
}

func (w *writer) readTables(ctx context.Context, jobs []*tableJob) error {
	idle := make(chan *duck.Conn, 3*len(jobs)) // opening one costs more than reading a small table
	defer func() {
		for len(idle) > 0 {
			(<-idle).Close()
		}
	}()
	return parallel.Each(ctx, parallel.Cores(), w.tasks(jobs), func(ctx context.Context, task tableTask) (err error) {
		var conn *duck.Conn
		select {
		case conn = <-idle:
		default:
			if conn, err = duck.Open(ctx, duck.Options{}); err != nil {
				return err
			}
		}
		defer func() { idle <- conn }()
		if err := conn.Exec(ctx, fmt.Sprintf("SET threads = %d", task.threads)); err != nil {
			return err
		}
		if err := task.work(ctx, conn); err != nil {
			return fmt.Errorf("%s, table %s: %w", task.e.URI, task.t.Name, err)
		}
		return nil
	})
}

// downloads writes the files and preview of tables that have the same bytes.
func (w *writer) downloads(ctx context.Context, conn *duck.Conn, twins []*tableJob) error {
	t := twins[0].t
	rows := "SELECT * FROM " + duck.ReadParquet(twins[0].path)
	preview, err := readPreview(ctx, conn, rows)
	if err != nil {
		return err
	}
	csv, extension := w.out.scratch(), ".csv"
	if t.Rows*int64(len(t.Columns)) <= csvCells {
		if err := conn.WriteCSV(ctx, rows, csv); err != nil {
			return err
		}
		if !fits(csv) {
			plain := csv
			csv, extension = w.out.scratch(), ".csv.gz"
			if err := compress(plain, csv); err != nil {
				return err
			}
		}
	}
	for _, job := range twins {
		job.Preview = preview
		stem := job.e.dir() + indicator.Slug(job.t.Name)
		if fits(csv) {
			if job.CSV, err = w.out.adopt(stem+extension, csv, files.LinkOrCopy); err != nil {
				return err
			}
		}
		if fits(job.path) {
			// A link would let a change to the site reach data/.
			if job.Parquet, err = w.out.adopt(stem+".parquet", job.path, files.Copy); err != nil {
				return err
			}
		}
	}
	return nil
}

// fits reports whether there is a file at path that a host would take.
func fits(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() <= largestFile
}

func compress(from, to string) error {
	plain, err := os.Open(from)
	if err != nil {
		return err
	}
	defer plain.Close()
	file, err := os.Create(to)
	if err != nil {
		return err
	}
	packed, _ := gzip.NewWriterLevel(file, gzip.BestSpeed) // Only an unknown level fails.
	_, err = io.Copy(packed, plain)
	return errors.Join(err, packed.Close(), file.Close())
}

func readPreview(ctx context.Context, conn *duck.Conn, rows string) (preview [][]string, err error) {
	err = conn.EachRow(ctx, duck.AsText(fmt.Sprintf("%s LIMIT %d", rows, previewRows)), func(cells []sql.NullString) error {
		var row []string
		for _, cell := range cells {
			row = append(row, shorten(cell.String, 60))
		}
		preview = append(preview, row)
		return nil
	})
	return preview, err
}

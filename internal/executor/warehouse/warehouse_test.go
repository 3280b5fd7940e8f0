package warehouse

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/executor/series"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/activity"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/platform/workspace"
	"github.com/etl/etl/internal/testkit"
)

// trial is a warehouse, and a folder that serves its loads as build.Files.
type trial struct {
	build.Files
	t     *testing.T
	ws    *workspace.Workspace
	notes strings.Builder
}

func newTrial(t *testing.T, setting string) *trial {
	dir := t.TempDir()
	return &trial{t: t, ws: &workspace.Workspace{Root: dir, Data: dir, Settings: workspace.Settings{Warehouse: setting}}}
}

func onBothEngines(t *testing.T, test func(*testing.T, *trial)) {
	t.Parallel()
	t.Run("DuckDB", func(t *testing.T) { test(t, newTrial(t, "")) })
	t.Run("PostgreSQL", func(t *testing.T) { test(t, newTrial(t, testkit.StartPostgres(t))) })
}

func (r *trial) Path(_ context.Context, m *dataset.Manifest, _ dataset.File) (string, error) {
	return filepath.Join(r.ws.Data, m.Key), nil
}

func (r *trial) Scratch() (string, error) { return os.MkdirTemp(r.ws.Data, "") }

func (r *trial) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// task makes a dataset of one table from a query, and returns the step that loads it.
func (r *trial) task(uri dag.URI, query string, key ...string) build.Task {
	r.t.Helper()
	ctx := r.t.Context()
	conn, err := duck.Open(ctx, duck.Options{})
	r.must(err)
	defer conn.Close()
	m := &dataset.Manifest{URI: dag.URI("data://" + uri.Path()), Key: store.Sum([]byte(query)).MD5}
	path := filepath.Join(r.ws.Data, m.Key)
	result, err := conn.ExecContext(ctx, "COPY ("+query+") TO "+duck.Literal(path)+" (FORMAT parquet)")
	r.must(err)
	table := dataset.Table{Name: uri.Name(), Blob: store.Blob{MD5: m.Key}, PrimaryKey: key}
	table.Rows, err = result.RowsAffected()
	r.must(err)
	columns, err := conn.Describe(ctx, query)
	r.must(err)
	for _, c := range columns {
		table.Columns = append(table.Columns, dataset.Column{Name: c.Name, Type: c.Type})
	}
	m.Tables = []dataset.Table{table}
	return build.Task{URI: uri, Key: m.Key, Inputs: []*dataset.Manifest{m}}
}

func (r *trial) load(ctx context.Context, task build.Task) error {
	w := New(r.ws, r, &r.notes)
	_, err := w.Run(ctx, task)
	return errors.Join(err, w.Close(context.Background()))
}

// wantLoaded checks that the warehouse has all of a task's rows.
func (r *trial) wantLoaded(task build.Task) {
	r.t.Helper()
	w := New(r.ws, r, &r.notes)
	defer w.Close(context.Background())
	if reason, err := w.Stale(r.t.Context(), task); reason != "" || err != nil {
		r.t.Errorf("%s is stale: %s, %v", task.URI, reason, err)
	}
}

// value returns the one cell of a query.
func (r *trial) value(query string) string {
	r.t.Helper()
	w := New(r.ws, r, &r.notes)
	defer w.Close(context.Background())
	var cell sql.NullString
	r.must(w.read(r.t.Context(), func(db *database) error { return db.conn.QueryRowContext(r.t.Context(), query).Scan(&cell) }))
	return cell.String
}

func (r *trial) want(query, want string) {
	r.t.Helper()
	if got := r.value(query); got != want {
		r.t.Errorf("%s\ngot  %s\nwant %s", query, got, want)
	}
}

const (
	crops  = "grapher://grapher/t/1/crops"
	totals = "SELECT concat(count(*), ' ', count(DISTINCT indicator_id), ' ', sum(value)::BIGINT) FROM observations"
)

// cropsTask has 200 entities and 10 years for each item, which fills a batch every 80 items. value may use item.
func (r *trial) cropsTask(items int, value string) build.Task {
	return r.task(crops, fmt.Sprintf("SELECT 'c' || c AS country, y AS year, item, %s AS v "+
		"FROM range(200) AS a(c), range(2000, 2010) AS b(y), range(%d) AS i(item)", value, items), "country", "year", "item")
}

func TestAReloadOfSeveralBatchesRewritesOnlyWhatChanged(t *testing.T) {
	onBothEngines(t, func(t *testing.T, r *trial) {
		r.ws.Settings.MemoryLimit = 1 // A load takes the least that it can work in.
		r.must(r.load(t.Context(), r.cropsTask(200, "1")))
		r.want(totals, "400000 200 400000")

		next := r.cropsTask(190, "if(item < 20, 1, 2)")
		r.must(r.load(t.Context(), next))
		r.want(totals, "380000 190 720000")
		r.want("SELECT count(*) FROM indicators WHERE values_loaded_at < (SELECT loaded_at FROM datasets)", "20")
		r.want("SELECT count(*) FROM series WHERE coalesce(texts, statuses, periods) IS NULL", "38000")
		r.wantLoaded(next)
	})
}

func TestAnIndicatorOfSeveralPiecesIsLoadedOnce(t *testing.T) {
	onBothEngines(t, func(t *testing.T, r *trial) {
		const query = "SELECT 'c' || c AS country, y AS year, repeat('é', 100) || c AS v FROM range(60) AS a(c), range(1000) AS b(y)"
		const state = "SELECT concat(data_checksum, values_loaded_at) FROM indicators"
		r.must(r.load(t.Context(), r.task(crops, query, "country", "year")))
		before := r.value(state)

		reordered := r.task(crops, query+" ORDER BY y DESC", "country", "year")
		r.must(r.load(t.Context(), reordered))
		r.want(state, before)
		r.want("SELECT count(*) FROM observations WHERE value IS NULL AND 'c' || substr(value_text, 101) = entity", "60000")
		r.want("SELECT concat(value_count, ' ', entity_count) FROM indicators", "60000 60")
		r.wantLoaded(reordered)
	})
}

// onWork is an activity.Watcher that is called as work begins.
type onWork func(what string)

func (f onWork) Began(w *activity.Work) { f(w.String()) }
func (onWork) Ended(*activity.Work)     {}

func TestAnInterruptedLoadLeavesTheOldState(t *testing.T) {
	onBothEngines(t, func(t *testing.T, r *trial) {
		old, next := r.cropsTask(2, "1"), r.cropsTask(100, "2")
		r.must(r.load(t.Context(), old))
		for _, stage := range []string{"sorting rows", "loading values", "describing indicators"} {
			ctx, cancel := context.WithCancel(t.Context())
			err := r.load(activity.Watch(ctx, onWork(func(what string) {
				if strings.HasPrefix(what, stage) {
					cancel()
				}
			})), next)
			cancel()
			if !errors.Is(err, context.Canceled) {
				t.Errorf("while %s: got %v", stage, err)
			}
			r.want(totals, "4000 2 4000")
			r.wantLoaded(old)
		}
	})
}

// The release, and a rewrite of the file, leave series in one large group of rows.
func TestSeriesInALargeRowGroupTakeMoreAndLoseSome(t *testing.T) {
	t.Parallel()
	r := newTrial(t, "")
	r.must(r.load(t.Context(), r.cropsTask(50, "1")))
	conn, err := duck.Open(t.Context(), duck.Options{Path: filepath.Join(r.ws.Data, DefaultFile)})
	r.must(err)
	r.must(errors.Join(conn.Exec(t.Context(), "CREATE OR REPLACE TABLE series AS FROM series"), conn.Close()))
	r.want("SELECT count(DISTINCT row_group_id) FROM pragma_storage_info('series')", "1")

	for _, items := range []int{51, 80, 45, 46} {
		task := r.cropsTask(items, "1")
		r.must(r.load(t.Context(), task))
		r.want(totals, fmt.Sprintf("%d %d %[1]d", 2000*items, items))
		r.wantLoaded(task)
	}
}

func TestDuckDBLeavesOutAKeyThatItHasNoMemoryToIndex(t *testing.T) {
	t.Parallel()
	for limit, want := range map[workspace.Size]string{0: "true false", 10 << 20: "false true"} {
		r := newTrial(t, "")
		r.ws.Settings.MemoryLimit = limit
		task := r.task("warehouse://garden/t/1/ids", "SELECT i AS id, -i AS v FROM range(100000) AS r(i)", "id")
		r.must(r.load(t.Context(), task))
		r.want("SELECT concat(has_primary_key, ' ', comment LIKE '%Unique by id%') FROM duckdb_tables() "+
			"WHERE table_name = 'garden_t_ids'", want)
		if warned := strings.Contains(r.notes.String(), "primary key on garden_t_ids"); warned != (limit > 0) {
			t.Errorf("under a limit of %d, it said %q", limit, &r.notes)
		}
		r.wantLoaded(task)
	}
}

// A warehouse would rewrite every indicator if these bytes changed.
func TestChecksumsAreOfTheBytesThatWarehousesHold(t *testing.T) {
	for want, s := range map[string]series.Series{
		`"Côte \"x\"" 1 1 []` + "\n\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\xf0\x3f": {
			Entity: `Côte "x"`, Times: []int32{1}, Numbers: []float64{1},
		},
		`"a" 2 0 ["b\n" ""]` + "\n" + `[] ["2020" ""]` + "\n\xff\xff\xff\xff\x02\x00\x00\x00": {
			Entity: "a", Times: []int32{-1, 2}, Texts: []string{"b\n", ""}, Periods: []string{"2020", ""},
		},
	} {
		sum := newChecksum()
		sum.add(entity{quoted: strconv.Quote(s.Entity)}, &s)
		if string(sum.buffer) != want {
			t.Errorf("got %q, want %q", sum.buffer, want)
		}
	}
}

package main

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/testkit"
)

const (
	healthSQL  = "steps/grapher/demo/latest/health.sql"
	healthMeta = "steps/grapher/demo/latest/health.meta.yml"
	healthLoad = "grapher://grapher/demo/latest/health"
)

// healthWorkspace has a table with an extra key column, and one of dates.
func healthWorkspace() map[string]string {
	return map[string]string{
		"dag/main.yml": "steps:\n  data://grapher/demo/latest/health:\n",
		healthSQL: `
CREATE TABLE annual AS FROM (VALUES
  ('Chad', 2000, 'female', 1.5, 'low'), ('Chad', 2001, 'female', 2.5, NULL), ('Chad', 2000, 'male', 3, 'it''s "high"'),
  ('Côte d''Ivoire', -50, 'male', 4, NULL)) AS v(country, year, sex, deaths, risk);
CREATE TABLE daily AS FROM (VALUES
  ('Peru', DATE '1969-12-31', 9007199254740993), ('Peru', DATE '2020-02-29', 7)) AS v(country, date, cases);`,
		healthMeta: `
dataset: {title: Health}
definitions:
  common:
    unit: people
    origins: [{producer: Ministry, title: Register, date_accessed: 2020-03-01, license: {name: CC0}}]
tables:
  annual:
    primary_key: [country, year, sex]
    variables:
      deaths: {title: "Deaths of << sex >>s", display: {name: "<< sex >>"}, presentation: {topic_tags: [Health]}}
      risk: {title: Risk}
  daily:
    primary_key: [country, date]
    variables:
      cases: {title: Cases}
`,
	}
}

// loading is a workspace with an empty warehouse.
type loading struct {
	*testing.T
	dir, url string // no URL means the default DuckDB file
}

func (l loading) command(args ...string) *exec.Cmd {
	cmd := command(l.dir, append([]string{"run", "--grapher"}, args...)...)
	cmd.Env = append(cmd.Env, "ETL_WAREHOUSE="+l.url)
	return cmd
}

// load returns the status and reason of the grapher:// step.
func (l loading) load(args ...string) string {
	l.Helper()
	out := call(l.command(append(args, "--json")...))
	if out.code != 0 {
		l.Fatalf("%+v", out)
	}
	var report build.Report
	if err := json.Unmarshal([]byte(out.stdout), &report); err != nil {
		l.Fatal(err)
	}
	for _, step := range report.Steps {
		if step.URI == healthLoad {
			return string(step.Status) + ": " + step.Reason
		}
	}
	return ""
}

func (l loading) sql(query string) string {
	l.Helper()
	if l.url != "" {
		return runPsql(l, l.url, query)
	}
	conn, err := duck.Open(l.Context(), duck.Options{Path: filepath.Join(l.dir, "data", "warehouse.duckdb")})
	if err != nil {
		l.Fatal(err)
	}
	defer conn.Close()
	var lines []string
	err = conn.EachRow(l.Context(), query, func(cells []sql.NullString) error {
		var texts []string
		for _, cell := range cells {
			texts = append(texts, cell.String)
		}
		lines = append(lines, strings.Join(texts, "|"))
		return nil
	})
	if err != nil {
		l.Fatal(err)
	}
	return strings.Join(lines, "\n")
}

func sameLines(t testing.TB, got string, want ...string) {
	t.Helper()
	if got != strings.Join(want, "\n") {
		t.Errorf("got:\n%s\nwant:\n%s", got, strings.Join(want, "\n"))
	}
}

func editSource(t testing.TB, dir, name, old, with string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil || !strings.Contains(string(text), old) {
		t.Fatalf("%s does not contain %q: %v", name, old, err)
	}
	testkit.WriteFiles(t, dir, map[string]string{name: strings.ReplaceAll(string(text), old, with)})
}

func TestWarehouse(t *testing.T) {
	onBothWarehouses(t, healthWorkspace, map[string]func(loading){
		"contents": loadsEverything, "changes": loadsOnlyChanges, "emptied": reloadsWhatWasDeleted, "private": keepsPrivateDataOut,
		"gone": dropsWhatLeftTheDAG, "foreign": refusesForeignSchemas, "together": loadsSideBySide, "killed": survivesKills,
		"roles": loadsStatusesAndPeriods,
	})
}

// onBothWarehouses runs each test on DuckDB and on PostgreSQL, with a new workspace and database.
func onBothWarehouses(t *testing.T, workspace func() map[string]string, tests map[string]func(loading)) {
	t.Parallel()
	for _, engine := range []string{"DuckDB", "PostgreSQL"} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			server := ""
			if engine == "PostgreSQL" {
				server = testkit.StartPostgres(t)
			}
			for name, test := range tests {
				t.Run(name, func(t *testing.T) {
					l := loading{T: t, dir: t.TempDir()}
					testkit.WriteFiles(t, l.dir, workspace())
					if server != "" {
						runPsql(t, server, "CREATE DATABASE db_"+name)
						l.url = strings.TrimSuffix(server, "postgres") + "db_" + name
					}
					test(l)
				})
			}
		})
	}
}

const everyValue = `SELECT split_part(indicator, '/', 5), entity, coalesce(year::TEXT, date::TEXT), coalesce(value_text, (value * 10)::INT::TEXT) FROM observations ORDER BY 1, 2, 3`

func healthValues() []string {
	return []string{
		"annual#deaths__sex_female|Chad|2000|15", "annual#deaths__sex_female|Chad|2001|25",
		"annual#deaths__sex_male|Chad|2000|30", "annual#deaths__sex_male|Côte d'Ivoire|-50|40",
		"annual#risk__sex_female|Chad|2000|low", `annual#risk__sex_male|Chad|2000|it's "high"`,
		"daily#cases|Peru|1969-12-31|9007199254740993", "daily#cases|Peru|2020-02-29|7",
	}
}

func loadsEverything(l loading) {
	etl(l, l.dir, "run")
	sameLines(l, l.load("--dry-run"), "built: not in the warehouse")
	sameLines(l, l.load(), "built: not in the warehouse")
	sameLines(l, l.load(), "fresh: up to date")
	sameLines(l, l.sql(everyValue), healthValues()...)
	sameLines(l, l.sql(`SELECT i.title, unit, display->>'name', presentation->'topic_tags'->>0, dimensions->0->>'value', producer, license_name, d.title
		FROM indicators i JOIN indicator_origins ON indicator_id = i.id JOIN origins o ON o.id = origin_id JOIN datasets d ON d.id = dataset_id ORDER BY i.path`),
		"Deaths of females|people|female|Health|female|Ministry|CC0|Health", "Deaths of males|people|male|Health|male|Ministry|CC0|Health",
		"Risk - Sex: female|people|||female|Ministry|CC0|Health", "Risk - Sex: male|people|||male|Ministry|CC0|Health", "Cases|people||||Ministry|CC0|Health")
	// Others store these ids, so no engine and no release may change them.
	sameLines(l, l.sql("SELECT id FROM indicators WHERE path = 'grapher/demo/latest/health/daily#cases'"), "2552957192299903")
	sameLines(l, l.sql("SELECT version FROM etl_schema"), "3")
}

func loadsOnlyChanges(l loading) {
	const rewritten = "SELECT i.title FROM indicators i JOIN datasets d ON values_loaded_at = loaded_at ORDER BY 1"
	l.load()
	ids := l.sql("SELECT id, path FROM indicators ORDER BY path")

	editSource(l, l.dir, healthMeta, "title: Cases", "title: Confirmed cases")
	editSource(l, l.dir, healthMeta, "2020-03-01", "2020-04-01")
	sameLines(l, l.load(), "built: the dataset changed")
	sameLines(l, l.sql(rewritten), "")
	sameLines(l, l.sql("SELECT i.title, date_accessed FROM indicators i, origins WHERE column_name = 'cases'"), "Confirmed cases|2020-04-01")
	sameLines(l, l.sql(everyValue), healthValues()...)

	editSource(l, l.dir, healthSQL, "2.5", "2.6")
	l.load()
	sameLines(l, l.sql(rewritten), "Deaths of females")
	sameLines(l, l.sql("SELECT id, path FROM indicators ORDER BY path"), ids)
	sameLines(l, l.load(), "fresh: up to date")

	editSource(l, l.dir, healthSQL, "AS v(country, year, sex, deaths, risk)", "AS v(country, year, sex, deaths, risk) WHERE sex = 'female'")
	l.load()
	sameLines(l, l.sql(rewritten), "")
	sameLines(l, l.sql("SELECT (SELECT count(*) FROM indicators), (SELECT count(*) FROM series), (SELECT count(*) FROM indicator_origins), (SELECT count(*) FROM entities)"), "3|3|3|2")

	l.load("--force")
	sameLines(l, l.sql(rewritten), "Confirmed cases", "Deaths of females", "Risk - Sex: female")
}

func reloadsWhatWasDeleted(l loading) {
	l.load()
	for _, damage := range []string{
		"TRUNCATE series", "DELETE FROM indicators WHERE column_name = 'risk'", "DELETE FROM entities WHERE name = 'Peru'", "TRUNCATE origins",
		"TRUNCATE datasets", "TRUNCATE etl_schema; TRUNCATE series", "DROP VIEW observations; DROP TABLE series",
	} {
		l.sql(damage)
		if got := l.load(); !strings.HasPrefix(got, "built") {
			l.Errorf("after %s: %s", damage, got)
		}
		sameLines(l, l.sql(everyValue), healthValues()...)
	}
	if l.url != "" {
		l.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
	} else if err := os.Remove(filepath.Join(l.dir, "data", "warehouse.duckdb")); err != nil {
		l.Fatal(err)
	}
	sameLines(l, l.load(), "built: not in the warehouse")
	sameLines(l, l.load(), "fresh: up to date")
}

func keepsPrivateDataOut(l loading) {
	const held = "SELECT (SELECT count(*) FROM datasets WHERE is_private), (SELECT count(*) FROM series), (SELECT count(*) FROM origins), (SELECT count(*) FROM entities)"
	l.load()
	testkit.WriteFiles(l, l.dir, map[string]string{
		"dag/main.yml":                        "steps:\n  data://garden/demo/latest/open:\n  data://grapher/demo/latest/health:\n    - data-private://garden/demo/latest/secret:\n",
		"steps/garden/demo/latest/secret.sql": "SELECT 1 AS x",
		"steps/garden/demo/latest/open.sql":   "SELECT 1 AS x",
	})
	sameLines(l, l.load(), "")
	if file, _ := os.ReadFile(filepath.Join(l.dir, "data", "warehouse.duckdb")); strings.Contains(string(file), "Chad") {
		l.Error("the file still holds the private dataset's bytes")
	}
	sameLines(l, l.sql(held), "0|0|0|0")
	l.load("--private")
	l.load()
	sameLines(l, l.sql(held), "1|6|1|3")
}

func dropsWhatLeftTheDAG(l loading) {
	const held, next = "SELECT version FROM datasets ORDER BY 1", "grapher/demo/2030-01-01/health"
	l.load()
	testkit.WriteFiles(l, l.dir, map[string]string{
		"dag/next.yml":           "steps:\n  data://" + next + ":\n",
		"steps/" + next + ".sql": healthWorkspace()[healthSQL], "steps/" + next + ".meta.yml": healthWorkspace()[healthMeta],
	})
	l.load("--dag-path", "dag/next.yml")
	editSource(l, l.dir, "dag/main.yml", "latest", "2030-01-01")
	l.load("--dry-run")
	sameLines(l, l.sql(held), "2030-01-01", "latest")
	if out := call(l.command()); l.url != "" { // others may load it too
		gc := func(args ...string) string {
			cmd := l.command()
			cmd.Args = append([]string{"etl", "gc"}, args...)
			return call(cmd).stdout
		}
		gc()
		if !strings.Contains(out.stderr, "etl gc --warehouse") || !strings.HasPrefix(gc("--warehouse", "--dry-run"), "grapher/demo/latest/health ") {
			l.Errorf("got %+v", out)
		}
		sameLines(l, l.sql(held), "2030-01-01", "latest")
		gc("--warehouse")
	}
	sameLines(l, l.sql(held), "2030-01-01")
	sameLines(l, l.sql(everyValue), healthValues()...)
	l.load("--force")
	sameLines(l, l.sql(everyValue), healthValues()...)
}

func loadsStatusesAndPeriods(l loading) {
	editSource(l, l.dir, healthSQL, "CREATE TABLE daily", `CREATE TABLE output AS FROM (VALUES
		('Chad', DATE '2026-01-01', 'Q', 'Quarterly', 1, NULL, '2026-Q1'), ('Chad', DATE '2026-04-01', 'Q', 'Quarterly', 2, 'forecast', '2026-Q2'),
		('Chad', DATE '2026-07-01', 'Q', 'Other', NULL, 'missing', '2026-Q3'), ('Chad', DATE '2026-01-01', 'A', 'Annual', 9, NULL, '2026'))
		AS v(country, date, freq, freq_label, gdp, flag, written); CREATE TABLE daily`)
	editSource(l, l.dir, healthMeta, "  daily:", `  output:
    primary_key: [country, date, freq]
    variables: {gdp: {title: GDP}, freq_label: {role: label}, flag: {role: status}, written: {role: period}}
  daily:`)
	const output = `SELECT i.title, period, o.frequency, coalesce(status, '-'), value::INT
		FROM observations o JOIN indicators i ON i.id = indicator_id WHERE table_name = 'output' ORDER BY 2`
	want := func(title, status string) {
		l.Helper()
		l.load()
		sameLines(l, l.sql(output), title+" - Freq: Annual|2026|annual|-|9",
			title+" - Freq: Quarterly|2026-Q1|quarterly|-|1", title+" - Freq: Quarterly|2026-Q2|quarterly|"+status+"|2")
	}
	want("GDP", "forecast")
	// Metadata alone reads no table, so the labels must come from the warehouse.
	editSource(l, l.dir, healthMeta, "title: GDP", "title: Output")
	want("Output", "forecast")
	editSource(l, l.dir, healthSQL, "'forecast'", "NULL")
	want("Output", "-")
	editSource(l, l.dir, healthMeta, "flag: {role: status}", "flag: {role: label}")
	editSource(l, l.dir, healthSQL, "2, NULL", "2, 'estimate'")
	if out := call(l.command()); out.code != 1 || !strings.Contains(out.stderr, `the label flag is both "" and "estimate"`) {
		l.Errorf("got %+v", out)
	}
}

func refusesForeignSchemas(l loading) {
	refused := func(message string) {
		l.Helper()
		if out := call(l.command()); out.code != 1 || !strings.Contains(out.stderr, message) || strings.Contains(out.stderr, testkit.PostgresPassword) {
			l.Errorf("got %+v, want %q", out, message)
		}
	}
	etl(l, l.dir, "run")
	l.sql("CREATE TABLE datasets AS SELECT 'mine' AS x")
	refused("a table datasets that etl did not make")
	sameLines(l, l.sql("SELECT * FROM datasets"), "mine")
	l.sql("DROP TABLE datasets")
	l.load()
	l.sql("UPDATE etl_schema SET version = 99")
	refused("upgrade etl")
}

// Several datasets share entities and origins. On PostgreSQL so do several workspaces.
func loadsSideBySide(l loading) {
	var runs sync.WaitGroup
	for _, workspace := range []string{"a", "b"} {
		other := loading{l.T, l.TempDir(), l.url}
		files := map[string]string{"dag/main.yml": "steps:\n"}
		for i := range 3 {
			name := fmt.Sprintf("grapher/%s/latest/d%d", workspace, i)
			files["dag/main.yml"] += "  data://" + name + ":\n"
			files["steps/"+name+".sql"], files["steps/"+name+".meta.yml"] = healthWorkspace()[healthSQL], healthWorkspace()[healthMeta]
		}
		testkit.WriteFiles(l, other.dir, files)
		l.dir = other.dir
		runs.Go(func() {
			if out := call(other.command("--workers", "3")); out.code != 0 {
				other.Errorf("%+v", out)
			}
		})
	}
	runs.Wait()
	sameLines(l, l.sql("SELECT count(*) = 8 * (SELECT count(*) FROM datasets) AND count(*) >= 24 AND (SELECT count(*) FROM entities) = 3 FROM observations"),
		map[bool]string{true: "true", false: "t"}[l.url == ""])
}

func survivesKills(l loading) {
	// The first table fills a batch, so its values are being sent when the second is read.
	version := func(n int) string {
		testkit.WriteFiles(l, l.dir, map[string]string{healthSQL: fmt.Sprintf(`
			CREATE TABLE annual AS SELECT 'c' || i %% 20 AS country, (i // 20)::INT AS year, 'all' AS sex, %d AS deaths, %[1]d AS risk FROM range(270000) AS r(i);
			CREATE TABLE daily AS SELECT 'Peru' AS country, DATE '2020-01-01' AS date, %[1]d AS cases;`, n)})
		editSource(l, l.dir, healthMeta, "dataset: {title: ", fmt.Sprintf("dataset: {title: v%d", n))
		etl(l, l.dir, "run")
		return fmt.Sprintf("540001|%d|%[1]d|v%[1]d", n)
	}
	const state = "SELECT count(*), min(value), max(value), (SELECT left(title, 2) FROM datasets) FROM observations"
	old := version(1)
	start := time.Now()
	l.load()
	whole := time.Since(start)
	next := version(2)

	// With a pipe in the second table's place, the load stops there until it is killed.
	table := filepath.Join(l.dir, "data/grapher/demo/latest/health/daily.parquet")
	if err := os.Remove(table); err != nil || syscall.Mkfifo(table, 0o666) != nil {
		l.Fatal("no pipe", err)
	}
	cmd := l.command("--only", "--exact-match", healthLoad)
	var pipe *os.File
	l.Run("stopped", func(t *testing.T) { // its end kills the process
		testkit.Serve(t, cmd, func() bool {
			if pipe == nil {
				pipe, _ = os.OpenFile(table, os.O_WRONLY|syscall.O_NONBLOCK, 0)
			}
			const writers = "SELECT count(*) FROM pg_locks WHERE relation = 'series'::regclass AND mode = 'RowExclusiveLock'"
			return pipe != nil && (l.url == "" || l.sql(writers) == "1")
		})
		if l.url != "" {
			sameLines(t, l.sql(state), old)
		}
	})
	pipe.Close()
	sameLines(l, l.sql(state), old)
	os.Remove(table)
	etl(l, l.dir, "run")

	for _, share := range []float64{0.5, 0.75, 0.9, 1} {
		cmd := l.command()
		if err := cmd.Start(); err != nil {
			l.Fatal(err)
		}
		time.Sleep(time.Duration(share * float64(whole)))
		_, _ = cmd.Process.Kill(), cmd.Wait()
		if got := l.sql(state); got != old && got != next {
			l.Errorf("killed at %v of a load: got %s", share, got)
		}
	}
	l.load()
	sameLines(l, l.sql(state), next)
}

func TestWarehousePasswordsStaySecret(t *testing.T) {
	t.Parallel()
	dir, server := t.TempDir(), testkit.StartPostgres(t)
	testkit.WriteFiles(t, dir, healthWorkspace())
	_, host, _ := strings.Cut(strings.TrimSuffix(server, "/postgres"), "@")
	closed := testkit.FreeAddress(t)
	for url, want := range map[string]string{
		"postgres://etl:hunter2@" + host + "/postgres":                "password authentication failed",
		"postgres://etl@" + host + "/postgres?password=hunter2":       "password authentication failed",
		"postgres://etl:hunter2@" + closed + "/db":                    "refused",
		"postgres://etl:hunter2%zz@" + host + "/db":                   "malformed",
		"postgres://etl:12/hunter2@" + host + "/db":                   "malformed",
		"postgres://etl:a@hunter2@" + host + "/db":                    "malformed",
		"postgres://etl:hunter2@" + host + "/db?sslmode=perhaps":      "sslmode",
		"postgres://etl@" + host + "/db?password=hunter2&port=eleven": "port",
		"mysql://etl:hunter2@" + host + "/db":                         "neither",
		"user=etl password=hunter2":                                   "neither",
	} {
		out := call(loading{t, dir, url}.command("--json"))
		if out.code == 0 || !strings.Contains(out.stderr, want) || strings.Contains(out.stdout+out.stderr, "hunter2") {
			t.Errorf("%s: got %+v, want %q", url, out, want)
		}
	}
}

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/etl/etl/internal/testkit"
	"github.com/etl/etl/internal/testkit/samples"
)

const (
	agesPath = "garden/demo/latest/ages"
	agesSQL  = "steps/" + agesPath + ".sql"
	agesMeta = "steps/" + agesPath + ".meta.yml"
	agesLoad = "warehouse://" + agesPath
	agesRows = "SELECT age, year, people FROM garden_demo_ages ORDER BY 1"
)

func agesWorkspace() map[string]string {
	return map[string]string{
		"dag/main.yml": "steps:\n  data://" + agesPath + ":\n  " + agesLoad + ":\n",
		agesSQL: `CREATE TABLE ages AS FROM (VALUES ('+5 years', 2020, 7), ('=1', 2021, 8)) AS v(age, year, people);
			CREATE TABLE notes AS SELECT 'first' AS note;`,
		agesMeta: `dataset: {title: Ages}
tables:
  ages:
    primary_key: [age, year]
    variables:
      people: {title: "Children's count", unit: people, origins: [{producer: Ministry, title: Register}]}
`,
	}
}

// loadTables returns all that a run printed.
func (l loading) loadTables(code int, args ...string) string {
	l.Helper()
	out := call(l.command(append(args, "--json")...))
	if out.code != code {
		l.Fatalf("%+v", out)
	}
	return out.stdout + out.stderr
}

func (l loading) says(text, want string) {
	l.Helper()
	if !strings.Contains(text, want) {
		l.Errorf("want %q in:\n%s", want, text)
	}
}

func (l loading) ordinaryTables() string {
	return l.sql("SELECT table_name FROM information_schema.tables WHERE table_name LIKE 'garden%' ORDER BY 1")
}

func (l loading) comments() string {
	if l.url == "" {
		return l.sql("SELECT comment FROM duckdb_columns() WHERE table_name = 'garden_demo_ages' AND column_name = 'people' " +
			"UNION ALL SELECT comment FROM duckdb_tables() WHERE table_name = 'garden_demo_ages'")
	}
	return l.sql("SELECT col_description('garden_demo_ages'::regclass, 3) UNION ALL SELECT obj_description('garden_demo_ages'::regclass)")
}

func (l loading) primaryKey() string {
	return l.sql(`SELECT string_agg(column_name, ' ' ORDER BY ordinal_position) FROM information_schema.table_constraints c
		JOIN information_schema.key_column_usage USING (constraint_name)
		WHERE constraint_type = 'PRIMARY KEY' AND c.table_name = 'garden_demo_ages'`)
}

func TestWarehouseTables(t *testing.T) {
	onBothWarehouses(t, agesWorkspace, map[string]func(loading){
		"changes": loadsTablesWhenChanged, "types": keepsTypes, "users": keepsWhatUsersMade, "removed": removesTables,
		"private": keepsPrivateTablesOut, "killed": tablesSurviveKills, "marked": marksTables, "migrated": migratesVersion2,
	})
}

func loadsTablesWhenChanged(l loading) {
	const loadedAt = "SELECT max(loaded_at)::TEXT FROM etl_tables"
	l.says(l.loadTables(0), "not in the warehouse")
	sameLines(l, l.sql(agesRows), "+5 years|2020|7", "=1|2021|8")
	sameLines(l, l.primaryKey(), "age year")
	sameLines(l, l.comments(), "Children's count", "Unit: people", "Ages", "Source: Ministry; Register", "Loaded by etl from "+agesPath+"/ages.")
	before := l.sql(loadedAt)
	l.loadTables(0)
	sameLines(l, l.sql(loadedAt), before)

	// An edit in place shows whether the rows were written again.
	l.sql("UPDATE garden_demo_ages SET people = 0")
	editSource(l, l.dir, agesMeta, "unit: people", "unit: persons")
	editSource(l, l.dir, agesSQL, "first", "second")
	l.says(l.loadTables(0), "the dataset changed")
	l.says(l.comments(), "Unit: persons")
	sameLines(l, l.sql("SELECT sum(people)::INT, min(note) FROM garden_demo_ages, garden_demo_ages_notes"), "0|second")
	l.loadTables(0, "--force")
	sameLines(l, l.sql(agesRows), "+5 years|2020|7", "=1|2021|8")

	for _, damage := range []string{"DELETE FROM garden_demo_ages WHERE year = 2020", "DROP TABLE garden_demo_ages", "TRUNCATE etl_tables"} {
		l.sql(damage)
		l.loadTables(0)
		sameLines(l, l.sql(agesRows), "+5 years|2020|7", "=1|2021|8")
	}
}

func keepsTypes(l loading) {
	long := strings.Repeat("é", 40)
	testkit.WriteFiles(l, l.dir, map[string]string{agesMeta: "", agesSQL: `
		CREATE TABLE ages AS SELECT 18446744073709551615::UBIGINT AS big, 0.1::DOUBLE + 0.2 AS sum, 'nan'::DOUBLE AS nan,
			1.10::DECIMAL(30, 2) AS money, DATE '1850-02-03' AS day, DATE '0044-03-15 (BC)' AS ides, TIMESTAMP '2020-01-02 03:04:05.678901' AS moment,
			'' AS empty, NULL::VARCHAR AS missing, 'a,"b"' || chr(10) || '\.' || chr(10) AS "Odd ""name""", [1, 2] AS list, true AS yes,
			'\x00\xFF'::BLOB AS bytes, 1 AS ` + long + `a, 2 AS ` + long + `b;
		CREATE TABLE ` + long + `a AS SELECT '\.' AS x; CREATE TABLE ` + long + `b AS SELECT 2 AS x;`})
	l.loadTables(0)
	sameLines(l, l.sql(`SELECT big::TEXT, sum::TEXT, lower(nan::TEXT), money::TEXT, (day + 1)::TEXT, (day - ides)::INT, moment::TEXT, length(empty),
		coalesce(missing, 'null'), length("Odd ""name"""), list::TEXT, yes::INT, octet_length(bytes) FROM garden_demo_ages`),
		"18446744073709551615|0.30000000000000004|nan|1.10|1850-02-04|691364|2020-01-02 03:04:05.678901|0|null|9|[1, 2]|1|2")
	sameLines(l, l.sql("SELECT count(*) FROM information_schema.columns WHERE table_name LIKE 'garden%'"), "17")
	names := strings.Split(l.ordinaryTables(), "\n")
	if len(names) != 3 || len(names[1]) > 63 {
		l.Fatalf("got the tables %q", names)
	}
	sameLines(l, l.sql("SELECT x FROM "+l.sql("SELECT name FROM etl_tables WHERE table_name LIKE '%a'")), `\.`)
	if strings.Contains(l.loadTables(0), `"built"`) {
		l.Error("it was loaded again")
	}
}

func keepsWhatUsersMade(l loading) {
	etl(l, l.dir, "run")
	l.sql("CREATE TABLE garden_demo_ages_notes AS SELECT 'mine' AS x")
	l.says(l.loadTables(1), "etl did not make it")
	sameLines(l, l.ordinaryTables(), "garden_demo_ages_notes")
	l.sql("ALTER TABLE garden_demo_ages_notes RENAME TO mine")
	l.loadTables(0)
	l.sql("CREATE VIEW total AS SELECT sum(people)::INT AS n FROM garden_demo_ages; CREATE INDEX by_people ON garden_demo_ages (people);" +
		"CREATE INDEX by_age ON garden_demo_ages (age)")
	indexes := "SELECT count(*) FROM duckdb_indexes() WHERE index_name = 'by_people'"
	if l.url != "" {
		indexes = "SELECT count(*) FROM pg_indexes WHERE indexname = 'by_people'"
		l.sql("CREATE ROLE analyst; GRANT SELECT ON garden_demo_ages TO analyst")
	}

	// A new version has other rows, another key, a new column and a column of another type.
	files := map[string]string{}
	for name, text := range agesWorkspace() {
		files[strings.ReplaceAll(name, "latest", "2030")] = strings.NewReplacer("latest", "2030", "[age, year]", "[age]",
			"2020, 7)", "NULL, 9, 1)", "2021, 8)", "'late', 8, 2)", "year, people)", "year, people, rank)").Replace(text)
	}
	testkit.WriteFiles(l, l.dir, files)
	l.loadTables(0)
	sameLines(l, l.sql("SELECT n, x, ("+indexes+"), (SELECT max(year) || max(rank) FROM garden_demo_ages) FROM total, mine"), "17|mine|1|late2")
	sameLines(l, l.primaryKey(), "age")
	if l.url == "" {
		return
	}
	sameLines(l, l.sql("SELECT has_table_privilege('analyst', 'garden_demo_ages', 'SELECT')"), "t")
	newSQL := strings.ReplaceAll(agesSQL, "latest", "2030")
	editSource(l, l.dir, newSQL, "9, 1", "9.5, 1")
	l.says(l.loadTables(1), "view total depends on column")
	l.sql("CREATE TABLE remarks (age TEXT REFERENCES garden_demo_ages ON DELETE CASCADE); INSERT INTO remarks VALUES ('=1')")
	editSource(l, l.dir, newSQL, "9.5, 1", "10, 1")
	l.says(l.loadTables(1), "remarks has a foreign key")
	sameLines(l, l.sql("SELECT n, age FROM total, remarks"), "17|=1")
}

func removesTables(l loading) {
	l.loadTables(0)
	editSource(l, l.dir, agesSQL, "TABLE notes", "TABLE remarks")
	l.loadTables(0)
	sameLines(l, l.ordinaryTables(), "garden_demo_ages", "garden_demo_ages_remarks")
	l.sql("DROP TABLE garden_demo_ages_remarks; CREATE TABLE garden_demo_ages_remarks AS SELECT 'mine' AS x")
	editSource(l, l.dir, "dag/main.yml", "  "+agesLoad+":\n", "")
	if out := l.loadTables(0); l.url != "" {
		l.says(out, "etl gc --warehouse")
		gc := func() outcome {
			cmd := l.command()
			cmd.Args = []string{"etl", "gc", "--warehouse"}
			return call(cmd)
		}
		l.sql("CREATE VIEW total AS SELECT count(*) FROM garden_demo_ages")
		l.says(gc().stderr, "drop or change total")
		l.sql("DROP VIEW total")
		l.says(gc().stdout, "garden_demo_ages ")
	}
	sameLines(l, l.ordinaryTables(), "garden_demo_ages_remarks")
	sameLines(l, l.sql("SELECT x, (SELECT count(*) FROM etl_tables) FROM garden_demo_ages_remarks"), "mine|0")
}

func keepsPrivateTablesOut(l loading) {
	l.loadTables(0)
	l.sql("CREATE VIEW total AS SELECT count(*) AS n FROM garden_demo_ages")
	editSource(l, l.dir, "dag/main.yml", "data://", "data://garden/demo/latest/open:\n  data-private://")
	testkit.WriteFiles(l, l.dir, map[string]string{"steps/garden/demo/latest/open.sql": "SELECT 1 AS x"})
	l.says(l.loadTables(0), "Removed garden_demo_ages from the warehouse, since it is now private")
	if l.url != "" {
		sameLines(l, l.sql("SELECT n FROM total"), "0")
	} else if file, _ := os.ReadFile(filepath.Join(l.dir, "data", "warehouse.duckdb")); strings.Contains(string(file), "+5 years") {
		l.Error("the file still holds the private rows")
	}
	l.loadTables(0, "--private")
	l.loadTables(0)
	sameLines(l, l.sql("SELECT n, (SELECT count(*) FROM etl_tables WHERE is_private) FROM total"), "2|2")
	l.says(l.comments(), "Private data")
}

func marksTables(l loading) {
	const marks = "SELECT DISTINCT is_sample::INT, non_redistributable::INT FROM etl_tables"
	l.loadTables(0)
	sameLines(l, l.sql(marks), "0|0")
	// The restriction of a later stage reaches back, though that stage is not even built.
	editSource(l, l.dir, "dag/main.yml", "steps:\n", "steps:\n  data://garden/demo/latest/later: [data://"+agesPath+"]\n")
	testkit.WriteFiles(l, l.dir, map[string]string{"steps/garden/demo/latest/later.meta.yml": "dataset: {non_redistributable: true}"})
	l.loadTables(0, "ages")
	sameLines(l, l.sql(marks), "0|1")
	l.says(l.comments(), "do not allow this data to be passed on")

	l.dir = l.TempDir()
	if err := samples.CopyWorkspace("../..", l.dir); err != nil {
		l.Fatal(err)
	}
	editSource(l, l.dir, "dag/covid.yml", "steps:\n", "steps:\n  warehouse://meadow/covid/latest/cases_deaths:\n")
	l.loadTables(0, "warehouse://")
	sameLines(l, l.sql(marks+" WHERE name = 'meadow_covid_cases_deaths'"), "1|0")
}

func migratesVersion2(l loading) {
	testkit.WriteFiles(l, l.dir, healthWorkspace())
	l.load()
	l.sql("DROP TABLE etl_tables; UPDATE etl_schema SET version = 2")
	editSource(l, l.dir, "dag/main.yml", "steps:\n", agesWorkspace()["dag/main.yml"])
	l.loadTables(0, "ages")
	sameLines(l, l.sql("SELECT version, (SELECT count(*) FROM garden_demo_ages) FROM etl_schema"), "3|2")
	sameLines(l, l.sql(everyValue), healthValues()...)
	sameLines(l, l.load(), "fresh: up to date")
}

func tablesSurviveKills(l loading) {
	version := func(n int) string {
		testkit.WriteFiles(l, l.dir, map[string]string{agesSQL: fmt.Sprintf(`
			CREATE TABLE ages AS SELECT 'a' AS age, i AS year, %d AS people FROM range(50000) AS r(i);
			CREATE TABLE notes AS SELECT %[1]d AS note;`, n)})
		etl(l, l.dir, "run")
		return fmt.Sprintf("50000|%d|%[1]d|%[1]d", n)
	}
	const state = "SELECT count(*), min(people), max(people), max(note) FROM garden_demo_ages, garden_demo_ages_notes"
	old := version(1)
	start := time.Now()
	l.loadTables(0)
	whole := time.Since(start)
	next := version(2)

	// With a pipe in the second table's place, the load stops after the first until it is killed.
	table := filepath.Join(l.dir, "data", agesPath, "notes.parquet")
	if err := os.Remove(table); err != nil || syscall.Mkfifo(table, 0o666) != nil {
		l.Fatal("no pipe", err)
	}
	var pipe *os.File
	l.Run("stopped", func(t *testing.T) { // Its end kills the process.
		testkit.Serve(t, l.command("--only", "--exact-match", agesLoad), func() bool {
			pipe, _ = os.OpenFile(table, os.O_WRONLY|syscall.O_NONBLOCK, 0)
			return pipe != nil
		})
		if l.url != "" {
			sameLines(t, l.sql("SELECT count(*) FROM pg_locks WHERE relation = 'garden_demo_ages'::regclass AND mode = 'RowExclusiveLock'"), "1")
			sameLines(t, l.sql(state), old)
		}
	})
	pipe.Close()
	sameLines(l, l.sql(state), old)
	os.Remove(table)
	etl(l, l.dir, "run")

	for _, share := range []float64{0.6, 0.8, 1} {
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
	l.loadTables(0)
	sameLines(l, l.sql(state), next)
}

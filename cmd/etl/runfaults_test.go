package main

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/testkit"
)

const (
	rainGarden = "steps/garden/demo/latest/rain"
	rainTotal  = "SELECT sum(rain) FROM grapher.rain"
)

// rainWorkspace is the run stories' chain, pinned, in a folder with an awkward name.
func rainWorkspace(t *testing.T, more map[string]string) string {
	dir := filepath.Join(t.TempDir(), `it's "é" [a=b] * ?`)
	testkit.WriteFiles(t, dir, chain())
	testkit.WriteFiles(t, dir, more)
	etl(t, dir, "snapshot", "demo/latest/rain", "--path-to-file", "rain.csv")
	return dir
}

func wantRain(t *testing.T, dir, total string) {
	t.Helper()
	etl(t, dir, "run")
	if got := selectRows(t, dir, rainTotal)[0][0]; got != total {
		t.Fatalf("the total is %s, want %s", got, total)
	}
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestFaultKillDuringRunAndSnapshot(t *testing.T) {
	t.Parallel()
	dir := rainWorkspace(t, map[string]string{"other.csv": "Country,Year,Rain mm\nChad,2020,1\nFrance,2020,2\nPeru,2020,3\n"})
	pin := func(i int) []string {
		return []string{"snapshot", "demo/latest/rain", "--path-to-file", []string{"rain.csv", "other.csv"}[i%2]}
	}
	var want [2]map[string]store.Blob
	var took [2]time.Duration
	for i := range want {
		for j, args := range [][]string{pin(i), {"run"}} {
			start := time.Now()
			etl(t, dir, args...)
			took[j] = time.Since(start)
		}
		want[i] = outputHashes(t, dir)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for i, kills := 0, 0; kills < testkit.Rounds(16, 250); i++ {
		for j, args := range [][]string{pin(i), {"run"}} {
			if _, killed := killAfter(t, command(dir, args...), atOnce, time.Duration(random.Int64N(int64(took[j])))); killed {
				kills++
			}
			for _, channel := range []string{"meadow", "garden", "grapher"} {
				out := filepath.Join(dir, "data", channel, "demo/latest/rain")
				m, err := dataset.Load(out)
				noError(t, err)
				if found, err := store.SumFile(t.Context(), filepath.Join(out, "rain.parquet")); err != nil || found != m.Tables[0].Blob {
					t.Fatalf("round %d left %s with a table that its index does not describe", i, channel)
				}
			}
			etl(t, dir, args...)
		}
		sameOutputs(t, outputHashes(t, dir), want[i%2])
	}
}

func TestFaultDamagedBlob(t *testing.T) {
	t.Parallel()
	dir := rainWorkspace(t, nil)
	wantRain(t, dir, "1830")
	csv := chain()["rain.csv"]
	key := store.Sum([]byte(csv)).Key()
	testkit.WriteFiles(t, dir, map[string]string{".etl/store/" + key: strings.Replace(csv, "800", "900", 1)})
	if out := call(command(dir, "run", "--force")); out.code != 1 || !strings.Contains(out.stderr, "damaged: expected md5") {
		t.Fatalf("got %+v", out)
	}
	testkit.WriteFiles(t, dir, map[string]string{"mirror/" + key: csv, "etl.yml": "mirrors: [mirror]"})
	etl(t, dir, "run", "--force")
	wantRain(t, dir, "1830")
}

func TestFaultEditsThatTimesCannotShow(t *testing.T) {
	t.Parallel()
	dir := rainWorkspace(t, nil)
	file := filepath.Join(dir, rainGarden+".sql")
	long, ahead := time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	// The same size each time, with the time kept, set back, or ahead of a clock that was.
	for i, stamp := range []time.Time{long, long, long.Add(-time.Hour), ahead, ahead, {}, {}} {
		noError(t, os.WriteFile(file, fmt.Appendf(nil, "SELECT country, year, %d * rain_mm AS rain FROM meadow.rain", i+1), 0o666))
		noError(t, os.Chtimes(file, stamp, stamp))
		wantRain(t, dir, strconv.Itoa((i+1)*1830))
	}
}

// paused starts a run whose garden step is a script that waits for the file "go".
func paused(t *testing.T) (dir string, cmd *exec.Cmd, child int) {
	dir = rainWorkspace(t, map[string]string{rainGarden + ".sh": `
		(until [ -e "$GATE/go" ]; do sleep 0.02; done) & echo $! >&2; wait
		printf 'country,year,rain\nChad,2020,1\n' > "$ETL_OUTPUT/rain.csv"`})
	noError(t, os.Remove(filepath.Join(dir, rainGarden+".sql")))
	cmd = command(dir, "run")
	cmd.Env = append(cmd.Env, "GATE="+dir)
	stderr, err := cmd.StderrPipe()
	noError(t, err)
	noError(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Process.Signal(os.Interrupt), cmd.Wait() })
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		if _, pid, found := strings.Cut(lines.Text(), " | "); found {
			child, err = strconv.Atoi(pid)
			noError(t, err)
			return dir, cmd, child
		}
	}
	t.Fatal("the script never started")
	return "", nil, 0
}

func TestFaultEditWhileTheStepRuns(t *testing.T) {
	t.Parallel()
	dir, first, _ := paused(t)
	second := command(dir, "run")
	stderr, err := second.StderrPipe()
	noError(t, err)
	noError(t, second.Start())
	if line, _ := bufio.NewReader(stderr).ReadString('\n'); !strings.HasPrefix(line, "Waiting for another etl") {
		t.Errorf("the second run said %q", line)
	}
	testkit.WriteFiles(t, dir, map[string]string{rainGarden + ".sh": `printf 'country,year,rain\nChad,2020,2\n' > "$ETL_OUTPUT/rain.csv"`})
	testkit.WriteFiles(t, dir, map[string]string{"go": ""})
	noError(t, first.Wait())
	noError(t, second.Wait())
	if got := selectRows(t, dir, rainTotal)[0][0]; got != "2" {
		t.Errorf("the total is %s after the edit, want 2", got)
	}
}

func TestFaultInterrupt(t *testing.T) {
	t.Parallel()
	dir, cmd, child := paused(t)
	noError(t, cmd.Process.Signal(os.Interrupt))
	if code := exitCode(cmd.Wait()); code != 1 {
		t.Errorf("exit code %d", code)
	}
	for deadline := time.Now().Add(10 * time.Second); syscall.Kill(child, 0) == nil; time.Sleep(10 * time.Millisecond) {
		if stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", child)); strings.Contains(string(stat), ") Z ") {
			break // dead, and waiting for an init that may never collect it
		}
		if time.Now().After(deadline) {
			t.Fatal("the script's child outlived the run")
		}
	}

	// A query that would run for hours stops too.
	noError(t, os.Remove(filepath.Join(dir, rainGarden+".sh")))
	testkit.WriteFiles(t, dir, map[string]string{rainGarden + ".sql": "SELECT 'Chad' AS country, 2020 AS year, max(hash(range)) AS rain FROM range(1e14::BIGINT)"})
	cmd = command(dir, "run")
	stderr, err := cmd.StderrPipe()
	noError(t, err)
	noError(t, cmd.Start())
	_, _ = bufio.NewReader(stderr).ReadString('\n')
	time.Sleep(300 * time.Millisecond)
	noError(t, cmd.Process.Signal(os.Interrupt))
	if code := exitCode(cmd.Wait()); code != 1 {
		t.Errorf("exit code %d", code)
	}
}

// The data folder is a small file system in a mount namespace of the test's own.
func TestFaultFullAndReadOnlyDisk(t *testing.T) {
	t.Parallel()
	if exec.Command(testkit.Program(t, "unshare"), "-rm", "true").Run() != nil {
		testkit.Missing(t, "cannot make a mount namespace")
	}
	dir := rainWorkspace(t, nil)
	cmd := command(dir)
	cmd.Path, cmd.Args = testkit.Program(t, "unshare"), []string{"unshare", "-rm", "sh", "-c", `
		total() { etl query --stale "` + rainTotal + `" --format csv | tail -1; }
		mkdir data && mount -t tmpfs -o size=256k none data && etl run || exit
		sed -i 's/rain_mm/2 * rain_mm/' ` + rainGarden + `.sql
		for free in 0 4 8; do
			cat /dev/zero > data/filler 2> /dev/null; truncate -s -${free}k data/filler
			etl run; echo "full $? $(total)"
		done
		rm data/filler; mount -o remount,ro data
		etl run; echo "read-only $? $(total)"
		mount -o remount,rw data
		etl run; echo "mended $? $(total)"`}
	out := call(cmd)
	if want := strings.Repeat("full 1 1830\n", 3) + "read-only 1 1830\nmended 0 3660\n"; out.stdout != want {
		t.Errorf("got:\n%swant:\n%s%s", out.stdout, want, out.stderr)
	}
	for _, cause := range []string{"no space left on device", "read-only file system"} {
		if !strings.Contains(strings.ToLower(out.stderr), cause) {
			t.Errorf("no message says %q:\n%s", cause, out.stderr)
		}
	}
}

func TestSameBytesOnAnyNumberOfCores(t *testing.T) {
	t.Parallel()
	var want map[string]store.Blob
	for _, cores := range []string{"1", "2", "7"} {
		dir := t.TempDir()
		testkit.WriteFiles(t, dir, map[string]string{
			"dag/main.yml":                "steps: {'data://garden/n/1/b': ['data://meadow/n/1/a':]}",
			"steps/meadow/n/1/a.sql":      "SELECT range AS id, hash(range) % 50000 AS g, sqrt(range) AS x FROM range(500000)",
			"steps/garden/n/1/b.meta.yml": "tables: {sums: {primary_key: [m]}, exact: {primary_key: [g]}, firsts: {primary_key: [m]}}",
			"steps/garden/n/1/b.sql": `
				CREATE TEMP TABLE shuffled AS SELECT id, g, max(x) AS x FROM meadow.a GROUP BY ALL;
				CREATE TABLE sums AS SELECT g % 3 AS m, sum(x) FROM shuffled GROUP BY ALL;
				CREATE TABLE firsts AS SELECT g % 3 AS m, first(id), list(id)[1:5] FROM meadow.a GROUP BY ALL;
				CREATE TABLE exact AS SELECT g, sum(id) FROM meadow.a GROUP BY ALL;
				CREATE TABLE unkeyed AS SELECT g, count(*) FROM meadow.a GROUP BY ALL;
				CREATE TABLE stored AS FROM meadow.a WHERE g % 7 > 0;
				FROM meadow.a WHERE g % 5 > 0`,
		})
		cmd := command(dir, "run")
		cmd.Env = append(cmd.Env, "GOMAXPROCS="+cores)
		if out := call(cmd); out.code != 0 {
			t.Fatal(out.stderr)
		}
		if want == nil {
			want = outputHashes(t, dir)
		}
		sameOutputs(t, outputHashes(t, dir), want)
	}
}

func TestParallelStepsSpill(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	files := map[string]string{"dag/main.yml": "steps: {'data://garden/n/1/a':, 'data://garden/n/1/b':}", "etl.yml": "memory_limit: 200MB"}
	for _, name := range []string{"a", "b"} {
		files["steps/garden/n/1/"+name+".sql"] = `CREATE TEMP TABLE wide AS SELECT repeat(range::VARCHAR, 30) AS text FROM range(1200000);
			SELECT sum(length(text)) > 2e8 AS past_the_limit FROM wide`
	}
	testkit.WriteFiles(t, dir, files)
	etl(t, dir, "run", "--workers", "2")
	if got := selectRows(t, dir, "FROM garden.a UNION FROM garden.b"); len(got) != 1 || got[0][0] != "true" {
		t.Errorf("got %v", got)
	}
}

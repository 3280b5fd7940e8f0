package main

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/testkit"
	"github.com/etl/etl/internal/testkit/providertest"
	"github.com/etl/etl/internal/testkit/sdmxtest"
)

// commandTiming is how long a command took, under the name that its row gets.
type commandTiming struct {
	name string
	timing
}

// commandsSuite times every command at a small and a large size.
func commandsSuite(b *bench) {
	b.env = testkit.GitEnv()
	var timed []string
	for _, group := range []struct {
		unit         string
		small, large int
		time         func(size int) []commandTiming
	}{
		{"chains", 10, 1000, b.chainCommands},
		{"jobs", 2, 200, b.jobCommands},
		{"rows", 1000, 1_000_000, b.fileCommands},
		{"dataflows", 10, 5000, b.providerCommands},
	} {
		small, large := group.time(group.small), group.time(group.large)
		for i, got := range large {
			b.report(row{
				work: fmt.Sprintf("`%s`, %s %s", got.name, humanize.Comma(int64(group.large)), group.unit), got: got.timing,
				peer: fmt.Sprintf("%s %s in", humanize.Comma(int64(group.small)), group.unit), peerGot: small[i].timing,
			})
			timed = append(timed, got.name)
		}
	}
	// These take no input, so their sizes are those of what they write.
	for _, sizes := range [][2]string{
		{"init --empty made", "init made"},
		{"schema dag", "schema meta"},
		{"completion fish", "completion bash"},
		{"help ls", "help"},
	} {
		clean := func() { b.remove("made") }
		small, large := b.command(".", clean, sizes[0]), b.command(".", clean, sizes[1])
		b.report(row{work: "`" + large.name + "`", got: large.timing, peer: "`" + small.name + "`", peerGot: small.timing})
		timed = append(timed, large.name)
	}
	b.needEveryCommand(timed)
}

// needEveryCommand fails the suite if the help lists a command that has no row.
func (b *bench) needEveryCommand(timed []string) {
	listed := regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`)
	for _, parent := range []string{"", "sdmx "} {
		help := b.once(b.etl, strings.Fields(parent+"--help")...).stdout
		for _, match := range listed.FindAllStringSubmatch(help, -1) {
			name := parent + match[1]
			if !slices.ContainsFunc(timed, func(row string) bool { return strings.HasPrefix(row+" ", name+" ") }) {
				must(fmt.Errorf("etl %s has no row; add it in commands.go", name))
			}
		}
	}
}

// command times etl in a folder. The words of name begin its arguments.
func (b *bench) command(dir string, prepare func(), name string, more ...string) commandTiming {
	return commandTiming{name, b.measure(prepare, b.etl, slices.Concat([]string{"-C", dir}, strings.Fields(name), more)...)}
}

const chainTest = `tests:
  - name: doubles
    given: {meadow.%[1]s: [{country: Chad, year: 2020, value: 1.5}]}
    expect: {%[1]s: [{country: Chad, year: 2020, value: 3}]}
`

// chainCommands times the commands that read a whole workspace.
func (b *bench) chainCommands(chains int) []commandTiming {
	defer b.remove("w")
	b.writeCatalogue("w", chains)
	for i := range chains {
		name := fmt.Sprintf("d%05d", i)
		b.write(fmt.Sprintf("w/steps/garden/ns%d/2024-01-01/%s.test.yml", i/10, name), fmt.Sprintf(chainTest, name))
	}
	b.once("sh", "-ec", "cd w; git init -q -b main; git add dag steps snapshots; git commit -qm Start")
	const chain = "ns0/2024-01-01/d00003"
	timings := []commandTiming{
		b.command("w", func() { b.remove("w/data", "w/.etl/state") }, "run"),
		b.command("w", nil, "run --dry-run"),
		b.command("w", func() { b.remove("w/data/warehouse.duckdb") }, "run --grapher"),
		b.command("w", nil, "ls"),
		b.command("w", nil, "graph", "--format", "dot"),
		b.command("w", nil, "check"),
		b.command("w", nil, "test"),
		b.command("w", nil, "query", "FROM grapher.d00003"),
		b.command("w", nil, "harmonize", "garden/"+chain, "--json"),
		b.command("w", nil, "bump", chain, "--dry-run"),
		b.command("w", nil, "gc"),
		b.command("w", func() { b.remove("public") }, "site", b.path("public")),
		{"serve", b.median(func() timing {
			home, _ := b.firstPages("w", "")
			return home
		})},
	}
	b.write("w/steps/garden/"+chain+".sql", "SELECT country, year, 3 * value AS value FROM meadow.d00003")
	diff := b.command("w", nil, "diff")
	diff.saying(" revised")
	return append(timings, diff)
}

// jobCommands times the commands of update jobs that have nothing new to pull.
func (b *bench) jobCommands(jobs int) []commandTiming {
	defer b.remove("jobs", "clone", "remote.git", "store")
	defer b.writeJobs(jobs, b.path("store")).Close()
	const descriptor = "snapshots/n0/latest/feed.csv.dvc"
	pins := 0
	pinAnother := func() {
		pins++
		data := fmt.Sprintln("value\n", pins)
		pin := store.Sum([]byte(data))
		b.write("store/"+pin.Key(), data)
		b.write("jobs/"+descriptor, descriptorOf(pin))
	}
	return []commandTiming{
		b.command("jobs", nil, "autoupdate"),
		b.command("jobs", nil, "snapshot", "latest/feed"),
		b.command("jobs", nil, "status"),
		b.command("jobs", nil, "log"),
		b.command("jobs", nil, "buildkite"),
		b.command("jobs", pinAnother, "commit", "-m", "Update", descriptor),
	}
}

// fileCommands times the commands that read one table.
func (b *bench) fileCommands(rows int) []commandTiming {
	random := rand.New(rand.NewPCG(b.seed, 4))
	b.stream("rain.csv", func(w *bufio.Writer) {
		fmt.Fprintln(w, "Country,Year,Station,Rain")
		for i := range rows {
			fmt.Fprintf(w, "%s,%d,S%d,%.1f\n", []string{"Chad", "Peru"}[i%2], 1975+i/2%50, i/100, 900*random.Float64())
		}
	})
	emptyWorkspace := func() {
		b.remove("w")
		b.once(b.etl, "init", "--empty", "w")
	}
	emptyWorkspace()
	defer b.remove("w")

	data := sdmxtest.Dataset{Seed: b.seed, Observations: rows}
	must(data.WriteFile(b.path("message"), sdmxtest.Specific))
	provider := providertest.Start(providertest.Flow{ID: "SAMPLE", Structure: data.Structure(), DataFile: b.path("message")})
	defer provider.Close()
	return []commandTiming{
		b.command("w", emptyWorkspace, "new", "farms/latest/rain", "--file", b.path("rain.csv")),
		b.command(".", nil, "sdmx inspect", "message"),
		b.command(".", nil, "sdmx read", "message", "-o", "x.parquet"),
		b.command(".", func() { b.remove("history") }, "sdmx fetch",
			"ILO", "SAMPLE", "--agency", "TEST", "--url", provider.URL, "--out-dir", "history"),
	}
}

// providerCommands times the commands that read a provider's catalogue.
// One of its flows has a code for each dataflow, and etl.yml names a provider for every ten.
func (b *bench) providerCommands(flows int) []commandTiming {
	defer b.remove("w", "mirror", "series")
	provider := providertest.Start()
	defer provider.Close()
	settings := "providers:\n"
	wide := providertest.Example("wide")
	for i := range flows - 1 {
		provider.Put(providertest.Example(fmt.Sprint("flow_", i)))
		wide.Dimensions[1].Codes = append(wide.Dimensions[1].Codes, [2]string{fmt.Sprint("G", i), fmt.Sprint("Place ", i)})
	}
	for i := range flows / 10 {
		settings += fmt.Sprintf("  P%d: {url: %q}\n", i, provider.URL)
	}
	provider.Put(wide)
	b.write("w/etl.yml", settings)
	return []commandTiming{
		b.command("w", nil, "sdmx providers"),
		b.command(".", nil, "sdmx flows", "ESTAT", "--url", provider.URL),
		b.command(".", nil, "sdmx describe", "ESTAT", "wide", "geo", "--url", provider.URL),
		b.command(".", func() { b.remove("mirror") }, "sdmx download", "ESTAT", "mirror", "--url", provider.URL),
		b.command(".", func() { b.remove("series") }, "sdmx convert", "mirror", "series"),
	}
}

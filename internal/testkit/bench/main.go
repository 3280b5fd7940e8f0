// Command bench times etl as whole processes, beside its peers, on inputs made
// from a seed, and prints the table of docs/performance.md.
//
//	go run ./internal/testkit/bench [-seed N] [-runs N] [-quick] [SUITE...]
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
)

// suite is a group of measurements that share their inputs.
type suite struct {
	name string
	run  func(*bench)
}

func suites() []suite {
	return []suite{
		{"startup", startup},
		{"sdmx", sdmxRead},
		{"fetch", sdmxLargeFlow},
		{"mirror", sdmxCatalogue},
		{"covid", covidSuite},
		{"gate", gateSuite},
		{"bounded", boundedSuite},
		{"interrupt", interruptSuite},
		{"owid", owidSuite},
		{"python", pythonSuite},
		{"catalogue", catalogueSuite},
		{"shapes", shapesSuite},
		{"regions", regionsSuite},
		{"commands", commandsSuite},
		{"csv", largeCSV},
		{"formats", formatsSuite},
		{"sheets", sheetsSuite},
		{"series", seriesSuite},
		{"threads", threadsSuite},
		{"sums", sumsSuite},
		{"pull", pulls},
		{"parts", partsSuite},
		{"warehouse", warehouseSuite},
		{"load", loadSuite},
		{"delivery", deliverySuite},
		{"site", siteSuite},
		{"largesite", largeSiteSuite},
		{"browser", browserSuite},
		{"author", authorSuite},
		{"tests", stepTestsSuite},
		{"templates", templatesSuite},
		{"commit", commitAndPush},
		{"status", statusSuite},
		{"history", historySuite},
		{"cache", cacheSuite},
		{"cluster", clusterSuite},
	}
}

func main() {
	b := &bench{}
	flag.Uint64Var(&b.seed, "seed", 1, "seed of the generated inputs")
	flag.IntVar(&b.runs, "runs", 5, "runs of each measurement; the median is reported")
	flag.BoolVar(&b.quick, "quick", false, "leave out the largest inputs")
	flag.StringVar(&b.etl, "etl", "", "the binary to time; by default it is built from this checkout")
	flag.Parse()
	if err := b.runSuites(flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) runSuites(names []string) error {
	for _, name := range names {
		if !slices.ContainsFunc(suites(), func(s suite) bool { return s.name == name }) {
			return fmt.Errorf("no suite %q; see suites in internal/testkit/bench/main.go", name)
		}
	}
	root, err := os.MkdirTemp("", "etl-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(root)
	b.dir = root
	if b.etl == "" {
		if err := attempt(func() { b.etl = b.build("etl") }); err != nil {
			return err
		}
	}
	fmt.Println("| Work | Time | Cores | Memory | Peer | Target | Met |\n|---|--:|--:|--:|---|---|---|")
	var failures []error
	for _, s := range suites() {
		if len(names) > 0 && !slices.Contains(names, s.name) {
			continue
		}
		b.env = nil
		if b.dir, err = os.MkdirTemp(root, s.name); err != nil {
			return err
		}
		if err := attempt(func() { s.run(b) }); err != nil {
			failures = append(failures, fmt.Errorf("%s did not finish: %w", s.name, err))
		}
		os.RemoveAll(b.dir)
	}
	return errors.Join(failures...)
}

func startup(b *bench) {
	b.report(row{work: "`etl --help`", got: b.measure(nil, b.etl, "--help"), limit: 20 * ms})
}

package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
)

// pythonSuite times what etl adds to Python steps, in the tests' stand-in for owid/etl with a library of the real one's size.
func pythonSuite(b *bench) {
	checkout, err := txtar.ParseFile("cmd/etl/testdata/python/checkout.txtar")
	must(err)
	must(txtar.Write(checkout, b.dir))
	for i := range 200 {
		b.write(fmt.Sprintf("etl/module%d.py", i), strings.Repeat("# A line of the library.\n", 600))
	}
	b.write("uv.lock", strings.Repeat("a package, and its hash\n", 60_000))
	b.once(b.etl, "snapshot", "demo/latest/rain")

	b.report(row{work: "Three small Python steps of owid/etl's kind, built",
		got: b.measure(nil, b.etl, "run", "--force", "--json").saying(`"built"`)})
	b.report(row{work: "The same, with nothing to do",
		got: b.measure(nil, b.etl, "run", "--json").saying(`"fresh"`), limit: 100 * time.Millisecond})
}

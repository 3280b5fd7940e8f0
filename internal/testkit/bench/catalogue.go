package main

import (
	"fmt"
	"math/rand/v2"
	"path"
	"strings"

	"github.com/etl/etl/internal/platform/store"
)

// writeCatalogue makes chains of snapshot, meadow, garden and grapher in dir,
// with 60 rows each, and the same graph for ninja and DVC, whose steps only copy.
func (b *bench) writeCatalogue(dir string, chains int) {
	random := rand.New(rand.NewPCG(b.seed, 0))
	var dag, ninja, dvc strings.Builder
	dvc.WriteString("stages:\n")
	dag.WriteString("steps:\n")
	ninja.WriteString("rule cp\n  command = cp $from $out\n")
	for i := range chains {
		name := fmt.Sprintf("d%05d", i)
		stem := fmt.Sprintf("ns%d/2024-01-01/%s", i/10, name)
		csv := "Country,Year,Value\n"
		for row := range 60 {
			csv += fmt.Sprintf("Country %d,%d,%.2f\n", row/10, 2000+row%10, 100*random.Float64())
		}
		from := b.pin(dir, stem+".csv", csv)
		fmt.Fprintf(&dag, "  data://grapher/%[1]s:\n    - data://garden/%[1]s:\n      - data://meadow/%[1]s:\n        - snapshot://%[1]s.csv\n", stem)
		meta := "steps/garden/" + stem + ".meta.yml"
		b.write(dir+"/"+meta, "tables:\n  "+name+":\n    primary_key: [country, year]\n    variables:\n      value: {title: Value, unit: things}\n")
		for _, step := range [][3]string{
			{"meadow", "SELECT * FROM snapshot.", "snapshots/" + stem + ".csv.dvc"},
			{"garden", "SELECT country, year, 2 * value AS value FROM meadow.", meta},
			{"grapher", "SELECT * FROM garden.", ""},
		} {
			code, out := "steps/"+step[0]+"/"+stem+".sql", "copies/"+step[0]+"/"+stem+"/table"
			b.write(dir+"/"+code, step[1]+name+"\n")
			fmt.Fprintf(&ninja, "build %s: cp %s %s %s\n  from = %[2]s\n", out, from, code, step[2])
			fmt.Fprintf(&dvc, "  %s_%s: {cmd: mkdir -p %s && cp %s %s, deps: [%[4]s, %[6]s], outs: [%[5]s]}\n", step[0], name, path.Dir(out), from, out, code)
			from = out
		}
	}
	b.write(dir+"/dag/main.yml", dag.String())
	b.write(dir+"/dvc.yaml", dvc.String())
	b.write(dir+"/build.ninja", ninja.String())
}

// pin writes a snapshot's descriptor and blob into the workspace dir, and returns the blob's path there.
func (b *bench) pin(dir, name, content string) string {
	blob := store.Sum([]byte(content))
	b.write(dir+"/.etl/store/"+blob.Key(), content)
	b.write(dir+"/snapshots/"+name+".dvc", fmt.Sprintf(
		"meta:\n  origin:\n    producer: Generator\n    title: Made-up data\n    date_accessed: 2024-01-01\nouts:\n  - md5: '%s'\n    size: %d\n    sample: true\n", blob.MD5, blob.Size))
	return ".etl/store/" + blob.Key()
}

// coldAndNoOp times a clean build of the workspace dir, and then a run with nothing to do.
func (b *bench) coldAndNoOp(dir string) (cold, noOp timing) {
	cold = b.measure(func() { b.remove(dir+"/data", dir+"/.etl/state") }, b.etl, "-C", dir, "run")
	return cold, b.measure(nil, b.etl, "-C", dir, "run")
}

func catalogueSuite(b *bench) {
	b.writeCatalogue("small", 10)
	cold, noOp := b.coldAndNoOp("small")
	// DVC would otherwise call its makers' servers.
	b.env = append(b.env, "DVC_NO_ANALYTICS=1")
	b.write("small/.dvc/config", "[core]\nno_scm = true\nanalytics = false\ncheck_update = false\nsite_cache_dir = "+b.path("dvc-cache")+"\n")
	b.write("small/.dvcignore", "snapshots\ndata\n")
	dvcCold := b.measure(func() { b.remove("small/copies", "small/dvc.lock", "small/.dvc/cache") }, "dvc", "--cd", "small", "repro")
	b.report(row{work: "Cold build of 10 chains", got: cold, peer: "DVC running `cp`", peerGot: dvcCold})
	b.report(row{work: "No-op over 10 chains", got: noOp, peer: "DVC", peerGot: b.measure(nil, "dvc", "--cd", "small", "repro")})

	b.writeCatalogue("usual", 1000)
	ninjaCold := b.measure(func() { b.remove("usual/copies", "usual/.ninja_log") }, "ninja", "-C", "usual")
	ninjaNoOp := b.measure(nil, "ninja", "-C", "usual")
	cold, noOp = b.coldAndNoOp("usual")
	b.report(row{work: "Cold build of the catalogue (1,000 chains)", got: cold, peer: "ninja running `cp`", peerGot: ninjaCold, ratio: 3})
	b.report(row{work: "No-op over the catalogue", got: noOp, peer: "ninja", peerGot: ninjaNoOp, ratio: 2.5})
	edits := 0
	edit := func() {
		edits++
		b.write("usual/steps/garden/ns7/2024-01-01/d00070.sql", fmt.Sprintf("SELECT country, year, value + %d AS value FROM meadow.d00070\n", edits))
	}
	b.report(row{work: "One edited step in the catalogue", got: b.measure(edit, b.etl, "-C", "usual", "run"), limit: noOp.wall + 50*ms})
	b.report(row{work: "No-op of one chain in the catalogue", got: b.measure(nil, b.etl, "-C", "usual", "run", "d00500"), limit: 50 * ms})
	b.report(row{work: "`snapshot --list` of the catalogue", got: b.measure(nil, b.etl, "-C", "usual", "snapshot", "--list")})
	b.mesh()
	if b.quick {
		return
	}
	b.remove("usual")
	b.writeCatalogue("large", 10000)
	largeCold, largeNoOp := b.coldAndNoOp("large")
	b.report(row{work: "Cold build of ten times the catalogue", got: largeCold, peer: "the catalogue", peerGot: cold, ratio: 12})
	b.report(row{work: "No-op over ten times the catalogue", got: largeNoOp, peer: "the catalogue", peerGot: noOp, ratio: 12})
}

// mesh times a catalogue of another shape: layers of steps, each of which joins three of the layer before.
func (b *bench) mesh() {
	const layers, width = 20, 50
	dag, ninja := "steps:\n", "rule cp\n  command = cp $from $out\n"
	for i := range layers * width {
		code := fmt.Sprintf("steps/garden/mesh/1/s%d.sql", i)
		query, inputs := fmt.Sprintf("SELECT range AS id, range + %d AS value FROM range(200)", i), ""
		dag += fmt.Sprintf("  data://garden/mesh/1/s%d:\n", i)
		if i >= width {
			var from []any
			for _, shift := range []int{0, 7, 19} {
				input := (i/width-1)*width + (i+shift)%width
				from = append(from, input)
				dag += fmt.Sprintf("    - data://garden/mesh/1/s%d\n", input)
				inputs += fmt.Sprintf(" copies/s%d", input)
			}
			query = fmt.Sprintf("SELECT id, (a.value + b.value + c.value) // 3 AS value "+
				"FROM garden.s%d AS a JOIN garden.s%d AS b USING (id) JOIN garden.s%d AS c USING (id)", from...)
		}
		b.write("mesh/"+code, query)
		ninja += fmt.Sprintf("build copies/s%d: cp %s%s\n  from = %[2]s\n", i, code, inputs)
	}
	b.write("mesh/dag/main.yml", dag)
	b.write("mesh/build.ninja", ninja)
	ninjaCold := b.measure(func() { b.remove("mesh/copies", "mesh/.ninja_log") }, "ninja", "-C", "mesh")
	cold, noOp := b.coldAndNoOp("mesh")
	b.report(row{work: "Cold build of a mesh of 1,000 three-way joins", got: cold, peer: "ninja running `cp`", peerGot: ninjaCold})
	b.report(row{work: "No-op over the mesh", got: noOp, peer: "ninja", peerGot: b.measure(nil, "ninja", "-C", "mesh")})
}

func owidSuite(b *bench) {
	b.report(row{work: "`ls` on owid/etl's DAG", got: b.measure(nil, b.etl, "-C", corpus("owid"), "ls"), limit: 60 * ms})
}

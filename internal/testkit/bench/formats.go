package main

import (
	"fmt"
	"strconv"

	"github.com/dustin/go-humanize"
)

// writeFormat makes a file of made-up observations. Its arguments are the seed, the rows and the extension.
const writeFormat = `import json, sys, numpy, pandas, xlwt
seed, rows, ext = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
at = numpy.arange(rows)
table = pandas.DataFrame({"geo": [f"G{i}" for i in at // 500], "item": [f"I{i}" for i in at // 50 % 10], "year": 1970 + at % 50,
                          "value": numpy.random.default_rng(seed).uniform(0, 9999, rows).round(2)})
lines = [tuple(table), *table.itertuples(index=False)] if ext in ("xls", "txt") else []
if ext == "feather":
    table.astype({"geo": "category", "item": "category"}).to_feather("in.feather")
elif ext == "txt":
    open("in.txt", "w").writelines("%-8s %-6s %6s %10s\n" % tuple(line) for line in lines)
elif ext == "xls":
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    for i, line in enumerate(lines):
        for j, cell in enumerate(line):
            sheet.write(i, j, cell)
    book.save("in.xls")
elif ext == "pxjson":
    columns = [{"code": name, "type": kind} for name, kind in zip(table, "ddtc")]
    data = [{"key": row[:3], "values": row[3:]} for row in table.astype(str).values.tolist()]
    json.dump({"columns": columns, "data": data}, open("in.pxjson", "w"))
else:
    codes = {name: [str(code) for code in table[name].unique()] for name in ("geo", "item", "year")}
    json.dump({"class": "dataset", "id": list(codes), "size": [len(c) for c in codes.values()], "value": table.value.tolist(),
               "dimension": {name: {"category": {"index": c}} for name, c in codes.items()}}, open("in.json", "w"))`

// formatsSuite times each format through meadow at two sizes, beside pandas turning it into Parquet.
func formatsSuite(b *bench) {
	python := pythonWith("pandas, pyarrow, xlrd, xlwt")
	b.write("etl.yml", "")
	b.write("steps/meadow/bench/latest/t.sql", "SELECT * FROM snapshot.t\n")
	for _, f := range []struct {
		name, ext, read string
		large           int
	}{
		{"xls", "xls", `t = pandas.read_excel("in.xls")`, 65_000},
		{"Feather", "feather", `t = pandas.read_feather("in.feather")`, 1_000_000},
		{"Aligned text", "txt", `t = pandas.read_csv("in.txt", sep=r"\s+")`, 1_000_000},
		{"PxWeb JSON", "pxjson", `d = json.load(open("in.pxjson"))
t = pandas.DataFrame([r["key"] + r["values"] for r in d["data"]], columns=[c["code"] for c in d["columns"]])
t = t.astype({"year": int, "value": float})`, 200_000},
		{"JSON-stat", "json", `d = json.load(open("in.json"))
cells = pandas.MultiIndex.from_product([d["dimension"][i]["category"]["index"] for i in d["id"]], names=d["id"])
t = pandas.DataFrame({"value": d["value"]}, index=cells).reset_index()`, 1_000_000},
	} {
		for _, rows := range []int{5000, f.large} {
			if b.quick && rows == f.large {
				continue
			}
			b.remove("snapshots")
			b.once(python, "-c", writeFormat, fmt.Sprint(b.seed), strconv.Itoa(rows), f.ext)
			b.write("dag/main.yml", "steps:\n  data://meadow/bench/latest/t:\n    - snapshot://bench/latest/t."+f.ext+"\n")
			b.write("snapshots/bench/latest/t."+f.ext+".dvc", "meta:\n  origin: {producer: Nobody, title: Made-up observations}\n")
			b.once(b.etl, "snapshot", "bench/latest/t", "--path-to-file", "in."+f.ext)

			got := b.measure(func() { b.remove("data", ".etl/state") }, b.etl, "run", "bench/latest/t")
			peer := b.measure(nil, python, "-c", "import json, pandas\n"+f.read+"\nt.to_parquet('peer.parquet')")
			b.once(python, "-c", `import os, pandas
ours, theirs = (pandas.read_parquet(p, columns=["geo", "item", "year", "value"]).astype({"geo": str, "item": str, "year": int})
                .sort_values(["geo", "item", "year"], ignore_index=True) for p in ("data/meadow/bench/latest/t/t.parquet", "peer.parquet"))
assert ours.equals(theirs), (ours, theirs)
os._exit(0)  # pyarrow's reading threads sometimes abort an ordinary exit.`)
			work := fmt.Sprintf("%s of %s rows through meadow", f.name, humanize.Comma(int64(rows)))
			b.report(row{work: work, got: got, peer: "pandas", peerGot: peer, ratio: 2})
		}
	}
}

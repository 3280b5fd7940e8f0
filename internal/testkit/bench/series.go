package main

import (
	"fmt"
)

// seriesInput makes a table of monthly series, in which one row in twenty is missing and one value in twenty is null.
const seriesInput = `SELECT 'Country ' || s %% 200 AS country, 'Item ' || s // 200 AS item,
    (DATE '1975-01-01' + to_months(m::INTEGER))::DATE AS date,
    CASE WHEN hash(s, m, 1, %[2]d) %% 20 > 0 THEN 100 + hash(s, m, 2, %[2]d) %% 1000 / 10 END AS v
FROM range(%[1]d) a(s), range(600) b(m) WHERE hash(s, m, %[2]d) %% 20 > 0`

const seriesStep = `CREATE TEMP TABLE filled AS FROM interpolate(
    fill_periods(meadow.prices, by := ['country', 'item'], every := 'month'),
    by := ['country', 'item'], every := 'month', columns := ['v'], max_gap := 2);
FROM growth(
    resample(filled, by := ['country', 'item'], every := 'month', to := 'year', mean := ['v']),
    by := ['country', 'item'], columns := ['v'])`

const seriesInPandas = `import pandas as pd
key = ["country", "item"]
table = pd.read_parquet("data/meadow/bench/latest/prices/prices.parquet")
table["date"] = pd.to_datetime(table["date"])
wide = table.pivot(index="date", columns=key, values="v").asfreq("MS")
position = wide.notna().mul(range(len(wide)), axis=0).where(wide.notna())
short_gap = position.bfill() - position.ffill() <= 3
years = wide.interpolate(limit_area="inside").where(short_gap).groupby(wide.index.year.rename("year"))
means = years.mean().where(years.count() == 12)
result = pd.DataFrame({"v": means.unstack(), "v_growth": (100 * (means / means.shift() - 1)).unstack()})
result.sort_index().reset_index().to_parquet("peer.parquet")`

const seriesAgree = `import pandas as pd
paths = "data/garden/bench/latest/prices/prices.parquet", "peer.parquet"
ours, theirs = (pd.read_parquet(path).dropna(subset="v").reset_index(drop=True) for path in paths)
pd.testing.assert_frame_equal(ours, theirs, check_dtype=False, atol=1e-9)`

// seriesSuite times a step that fills, interpolates, resamples and takes growth, beside the same work in pandas.
func seriesSuite(b *bench) {
	python := pythonWith("pandas")
	b.write("dag/main.yml", "steps:\n  data://garden/bench/latest/prices:\n    - data://meadow/bench/latest/prices:\n")
	b.write("steps/garden/bench/latest/prices.sql", seriesStep)
	b.write("steps/garden/bench/latest/prices.meta.yml", "tables: {prices: {primary_key: [country, item, year]}}\n")
	for _, count := range []int{200, 5000} {
		b.write("steps/meadow/bench/latest/prices.sql", fmt.Sprintf(seriesInput, count, b.seed))
		b.once(b.etl, "run", "meadow")
		got := b.measure(func() { b.remove("data/garden") }, b.etl, "run")
		peer := b.measure(nil, python, "-c", seriesInPandas)
		b.once(python, "-c", seriesAgree)
		work := fmt.Sprintf("Fill, interpolate, resample and growth on %d series of 600 months", count)
		b.report(row{work: work, got: got, peer: "pandas", peerGot: peer, ratio: 1})
	}
}

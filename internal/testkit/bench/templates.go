package main

import (
	"strings"
	"time"
)

const templatedRows = `SELECT 'France' AS country, 2020 AS year, if(i % 2 = 0, 'female', 'male') AS sex,
  (i // 2 % 100)::VARCHAR AS age, 'cause ' || i // 200 AS cause, i AS deaths FROM range(10000) AS t(i)`

const templatedSpec = `macros: |-
  <% macro people(sex) %><% if sex == "female" %>women<% elif sex == "male" %>men<% else %><< raise(sex) >><% endif %><% endmacro %>
dataset: {title: Sample deaths}
definitions:
  who: "{macros}<< people(sex) >> aged << age >>"
tables:
  deaths:
    primary_key: [country, year, sex, age, cause]
    variables:
      deaths:
        title: Deaths from << cause | title >> among {definitions.who}
        description_short: The sample number of {definitions.who} who died from << cause | lower >>.
        unit: deaths
        origins: [{producer: Sample, title: Sample}]
        display:
          numDecimalPlaces: <% if age | int > 50 %>0<% else %>1<% endif %>
`

// templatesSuite times the rendering of many indicators, by the grapher step and by the warehouse.
func templatesSuite(b *bench) {
	b.write("dag/main.yml", "steps:\n  data://grapher/bench/latest/deaths:\n")
	b.write("steps/grapher/bench/latest/deaths.sql", templatedRows)
	b.write("steps/grapher/bench/latest/deaths.meta.yml", templatedSpec)
	b.once(b.etl, "run")
	spec := templatedSpec
	edit := func() {
		spec = strings.Replace(spec, "Sample deaths", "Sample deaths again", 1)
		b.write("steps/grapher/bench/latest/deaths.meta.yml", spec)
	}
	b.report(row{work: "10,000 indicators with three templates each, rendered after a metadata edit",
		got: b.measure(edit, b.etl, "run"), limit: 2 * time.Second})
	b.report(row{work: "The same, rendered and loaded into DuckDB",
		got: b.measure(func() { b.remove("data/warehouse.duckdb") }, b.etl, "run", "--grapher"), limit: 2 * time.Second})
}

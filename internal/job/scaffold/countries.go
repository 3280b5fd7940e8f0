package scaffold

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/executor/sqlstep/regions"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/jsonfile"
)

// loadRegions reads the newest regions dataset, if the workspace has one.
func (c *chain) loadRegions(ctx context.Context, eng *engine.Engine, graph *dag.Graph) error {
	versions := graph.Versions()["data://garden/regions/"+regions.RegionsTable]
	if len(versions) == 0 {
		return nil
	}
	step := versions[len(versions)-1]
	request := engine.Targets(graph, step)
	request.Quiet = true
	err := eng.Require(ctx, request)
	if err == nil {
		c.regions = step.URI
		table := filepath.Join(dataset.Dir(eng.Workspace.Data, step.URI), regions.RegionsTable+".parquet")
		c.atlas, err = regions.LoadAtlas(ctx, c.conn, duck.ReadParquet(table))
	}
	return err
}

// askAboutNames asks which to keep where two names of one country have rows with the same key.
// Until a person answers, garden has neither, since either could be the wrong one.
func (c *chain) askAboutNames(ctx context.Context, entity *column) {
	namesOf := map[string][]string{}
	var countries, excluded []string
	for _, name := range c.distinctValues(ctx, entity) {
		if country, known := c.atlas.Lookup(name); known {
			namesOf[country] = append(namesOf[country], name)
			if len(namesOf[country]) == 2 {
				countries = append(countries, country)
			}
		}
	}
	rest := []string{"true"}
	for _, a := range c.Key[1:] {
		rest = append(rest, a.SQL)
	}
	file, asked := c.uri("garden").Source()+regions.ExcludedSuffix, 0
	for _, country := range countries {
		names := namesOf[country]
		const shared = "SELECT %s, count(*) AS _rows FROM (FROM raw%s) WHERE %s IN (%s) GROUP BY ALL HAVING _rows > 1"
		if c.count(ctx, fmt.Sprintf(shared, strings.Join(rest, ", "), c.Where, entity.sql, duck.Literals(names))) == 0 {
			continue
		}
		for _, name := range names {
			excluded = append(excluded, jsonfile.Quote(name))
		}
		asked++
		if asked <= maxNotices {
			c.note("%d names become %s: %s. Which do you want to keep?", len(names), country, firstFew(names))
		}
	}
	if asked > 0 {
		c.create(file, "[\n  "+strings.Join(excluded, ",\n  ")+"\n]\n")
		c.note("Garden leaves all %d out for now. Remove those that you keep from %s.", len(excluded), file)
	}
}

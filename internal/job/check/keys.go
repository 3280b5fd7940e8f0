package check

import (
	"maps"
	"slices"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/executor/sqlstep"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/meta"
)

// keys finds a garden step's tables that have no primary key, in which a row could be repeated unnoticed.
func (c *checker) keys(u dag.URI, files build.StepFiles, spec *meta.Spec) {
	if u.Kind() != dag.Data || u.Channel() != dag.GardenChannel || files.IsOwid() {
		return
	}
	// A script's tables are known only by its metadata. Most make one, which is named after the step.
	tables := slices.Collect(maps.Keys(spec.Tables))
	if len(tables) == 0 {
		tables = []string{u.Name()}
	}
	if files.Language() == build.SQL {
		text, _ := c.text(files.Code.Name) // read reports the error
		tables = sqlstep.OutputTables(text, u.Name())
	}
	for _, table := range tables {
		if spec.Tables[table].PrimaryKey != nil {
			continue
		}
		file, line := files.Code.Name, 1
		if _, described := spec.Tables[table]; described {
			file, line = spec.File, spec.Line("tables", table)
		}
		c.warn(file, line, "table %s has no primary_key, so a repeated row would pass unnoticed; in %s.meta.yml, "+
			"list its key columns under tables.%[1]s.primary_key, or write [] there if it has none", table, u.Name())
	}
}

package check

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/executor/sqlstep"
	"github.com/etl/etl/internal/executor/sqlstep/regions"
	"github.com/etl/etl/internal/executor/sqlstep/sqltext"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/tabular"
)

// code is what a step's SQL, or a macro's, mentions. It errs towards too much, so that nothing used is called unused.
type code struct {
	files   build.StepFiles
	valid   bool            // whether its metadata and country files are valid
	names   map[string]bool // in lower case; nil for a script, which may read anything
	defines []string        // tables and macros
}

func (k *code) scan(sql string) {
	tokens := sqltext.Tokenize(sql, 1)
	for i, t := range tokens {
		k.names[t.Name()] = true
		if t.Kind == sqltext.String { // a file's name, or query_table('meadow.x')
			k.names[strings.ToLower(path.Base(t.Text))] = true
			for _, part := range sqltext.Tokenize(t.Text, 1) {
				k.names[part.Name()] = true
			}
		}
		afterKeyword := i > 0 && tokens[i-1].Is("table", "macro", "function", "exists", "to")
		inMainSchema := i > 1 && tokens[i-2].Is("main")
		if afterKeyword || inMainSchema {
			k.defines = append(k.defines, t.Name())
		}
	}
}

func (c *checker) read(files build.StepFiles, spec *meta.Spec) *code {
	k := &code{files: files}
	if files.Language() != build.SQL {
		return k
	}
	text, err := c.text(files.Code.Name)
	if err != nil {
		c.fail(files.Code.Name, 1, err)
		return k
	}
	k.names = map[string]bool{}
	k.scan(text)
	if spec == nil {
		return k
	}
	for _, table := range spec.Tables {
		for _, check := range table.Checks {
			k.scan(check.SQL)
		}
	}
	return k
}

func (c *checker) macros() (macros []*code) {
	files, err := c.finder.Macros()
	c.fail(build.MacrosDir, 1, err)
	for _, f := range files {
		macros = append(macros, c.read(build.StepFiles{Code: f}, nil))
	}
	return macros
}

// usage finds the dependencies and the files beside a step that its SQL never mentions.
func (c *checker) usage(step *dag.Step, macros []*code) {
	k := c.codes[step]
	if k == nil || k.names == nil || !k.valid {
		return
	}
	names := maps.Clone(k.names)
	for before := 0; len(names) > before; {
		before = len(names)
		for _, m := range macros {
			if slices.ContainsFunc(m.defines, func(name string) bool { return names[name] }) {
				maps.Copy(names, m.names)
			}
		}
	}
	for _, dep := range step.Deps {
		if !c.uses(names, dep) {
			c.warn(step.File, step.LineOf(dep), "%s never reads %s; remove the dependency", step.URI, dep.URI)
		}
	}
	for _, f := range k.files.Side {
		suffix := strings.TrimPrefix(f.Name, step.URI.Source())
		table, ext, _ := strings.Cut(suffix[1:], ".")
		dotted := strings.TrimSuffix(suffix[1:], path.Ext(suffix))
		tableNamed := ext == "" || names[tabular.SnakeCase(table)] || names[tabular.SnakeCase(dotted)]
		switch {
		case path.Ext(suffix) == ".md" || names[strings.ToLower(path.Base(f.Name))]:
		case suffix == regions.MappingSuffix || suffix == regions.ExcludedSuffix:
			if needs := sqlstep.NeedsOfHelpers(names); !needs.Exclusions && !needs.Reads(regions.RegionsTable) {
				c.warn(f.Name, 1, "%s never calls harmonize, so this file has no effect; call it, or delete the file", k.files.Code.Name)
			}
		case !names["step"] || !tableNamed:
			c.warn(f.Name, 1, "%s never reads this file; check its name, or delete it", k.files.Code.Name)
		}
	}
}

// uses reports whether SQL with these names may read a dependency.
func (c *checker) uses(names map[string]bool, dep *dag.Step) bool {
	u := dep.URI
	if u.Kind() == dag.Snapshot {
		d := c.descriptors[u.Source()]
		if d == nil || names["snapshot/"+strings.ToLower(u.Path())] {
			return true
		}
		for name := range names {
			if d.Read.MayGive(u.Name(), name) {
				return names["snapshot"]
			}
		}
		return false
	}
	k := c.codes[dep]
	if k == nil || u.Kind() != dag.Data || names[strings.ToLower(u.Path())] {
		return true
	}
	needs := sqlstep.NeedsOfHelpers(names)
	channel := names[strings.ToLower(u.Channel())]
	if k.names == nil { // a script's tables have any names
		return channel || len(needs.Tables) > 0
	}
	return slices.ContainsFunc(append([]string{strings.ToLower(u.Name())}, k.defines...), func(table string) bool {
		return needs.Reads(table) || channel && names[table]
	})
}

// superseded finds the newest versions of steps that still depend on an older version of another.
func (c *checker) superseded() {
	versions := c.graph.Versions()
	for _, step := range c.graph.Steps {
		if step.URI.Output() == "" || step.Newest(versions) != step {
			continue
		}
		for _, dep := range step.Deps {
			if newest := dep.Newest(versions); newest != step && !slices.Contains(step.Deps, newest) {
				c.warn(step.File, step.LineOf(dep),
					"%s depends on %s, which version %s supersedes; depend on that, or move on with 'etl bump %s'",
					step.URI, dep.URI, newest.URI.Version(), step.URI.Path())
			}
		}
	}
}

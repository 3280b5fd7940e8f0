package build

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/platform/store"
)

// digest hashes lines that hold no line break.
func digest(lines ...string) string {
	text := make([]byte, 0, 2<<10) // This stays on the stack, which counts in a run with nothing to do.
	for i, line := range lines {
		if i > 0 {
			text = append(text, '\n')
		}
		text = append(text, line...)
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:16])
}

func jsonDigest[T any](value T) string {
	text, _ := json.Marshal(value) // only plain data is passed
	return store.Sum(text).MD5
}

// inputOrder labels the line of a recipe that covers the order of a step's dependencies.
const inputOrder = "the order of its inputs"

// tableRecipe lists all that a task's tables depend on. Each line is a label,
// then a space and a hash, so that two recipes can say how they differ.
func tableRecipe(task Task, deps []*dag.Step, spec *meta.Spec, engine string) []string {
	isScript := task.Language() != SQL
	name := task.URI.Output()
	if isScript {
		name = string(task.URI) // A script is told its whole URI, which says whether it is private.
	}
	lines := []string{"the step's name " + digest(name), "the engine " + digest(engine)}

	// Scripts and exports can read metadata, so for them it is an input like any other.
	readsMetadata := isScript || task.URI.Kind() == dag.Export
	for _, file := range task.All() {
		if readsMetadata || !slices.Contains(task.specFiles(), file) {
			lines = append(lines, file.Name+" "+file.MD5)
		}
	}
	if task.IsOwid() {
		lines = append(lines, "the Python library "+task.Library.Hash)
	}
	for _, table := range spec.TableNames() {
		if rules := spec.Tables[table].Rules; len(rules.PrimaryKey)+len(rules.Checks) > 0 {
			lines = append(lines, fmt.Sprintf("the key or checks of %s %s", table, jsonDigest(rules)))
		}
	}
	for parameter, query := range spec.Queries() {
		lines = append(lines, fmt.Sprintf("the query of {%s} %s", parameter, jsonDigest(query)))
	}
	for _, input := range task.Inputs {
		lines = append(lines, inputLines(input, readsMetadata)...)
	}
	// A grapher table inherits key columns in this order, and an export lists its sources in it.
	if len(deps) > 1 {
		var paths []string
		for _, dep := range deps {
			paths = append(paths, dep.URI.Path())
		}
		lines = append(lines, inputOrder+" "+digest(paths...))
	}
	slices.Sort(lines)
	return lines
}

func inputLines(input *dataset.Manifest, withMetadata bool) []string {
	content := []string{jsonDigest(input.Payload())}
	for _, t := range input.Tables {
		// The Parquet file does not hold the primary key, which a grapher table inherits.
		content = append(content, strings.Join(t.PrimaryKey, "\x00"))
	}
	lines := []string{fmt.Sprintf("%s %s", input.URI, digest(content...))}
	if input.Snapshot != nil {
		lines = append(lines, fmt.Sprintf("the read options of %s %s", input.URI, jsonDigest(input.Snapshot.Read)))
	}
	if withMetadata {
		lines = append(lines, fmt.Sprintf("the metadata of %s %s", input.URI, jsonDigest(input)))
	}
	return lines
}

// asInput returns a manifest without its own key and recipe. A step's key leaves those out, so that a
// rebuild to the same tables goes no further. The step must therefore not be able to see them.
func asInput(m *dataset.Manifest) *dataset.Manifest {
	input := *m
	input.Key, input.Recipe = "", nil
	return &input
}

// difference says how two recipes differ, or "".
func difference(before, after []string) string {
	label := func(line string) string { return line[:max(0, strings.LastIndexByte(line, ' '))] }
	old := map[string]string{}
	for _, line := range before {
		old[label(line)] = line
	}
	var changes []string
	reported := map[string]bool{}
	reordered := false
	note := func(name, what string) {
		lastWord := name[strings.LastIndexByte(name, ' ')+1:]
		switch {
		case name == inputOrder:
			reordered = true
		case reported[lastWord]: // Lines about an input add nothing once the input itself is reported.
		default:
			changes = append(changes, name+" "+what)
			reported[name] = true
		}
	}
	for _, line := range after {
		name := label(line)
		if was, existed := old[name]; !existed {
			note(name, "is new")
		} else if was != line {
			note(name, "changed")
		}
		delete(old, name)
	}
	for _, line := range before {
		if _, gone := old[label(line)]; gone {
			note(label(line), "is gone")
		}
	}
	// Adding or removing an input changes the order too, which is not worth saying.
	if reordered && len(changes) == 0 {
		return inputOrder + " changed"
	}
	const shown = 3
	if len(changes) > shown {
		changes = append(changes[:shown], fmt.Sprintf("and %d more", len(changes)-shown))
	}
	return strings.Join(changes, ", ")
}

// concerns reports whether a recipe line is about an input.
func concerns(line string, input dag.URI) bool { return strings.Contains(line, string(input)+" ") }

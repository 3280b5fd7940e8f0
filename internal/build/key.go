package build

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/platform/store"
)

// digest hashes lines that hold no line break.
func digest(lines ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(lines, "\n")))
	return hex.EncodeToString(sum[:16])
}

func jsonDigest[T any](value T) string {
	text, _ := json.Marshal(value) // only plain data is passed
	return store.Sum(text).MD5
}

// tableRecipe lists all that a task's tables depend on. Each line is a label,
// then a space and a hash, so that two recipes can say how they differ.
func tableRecipe(task Task, spec *meta.Spec, engine string) []string {
	lines := []string{"the step's name " + digest(task.URI.Output()), "the engine " + digest(engine)}
	// Scripts and exports can read metadata, so for them it is an input like any other.
	readsMetadata := task.Language() != SQL || task.URI.Kind() == dag.Export
	for _, file := range task.All() {
		if file != task.Spec || readsMetadata {
			lines = append(lines, file.Name+" "+file.MD5)
		}
	}
	for _, table := range spec.TableNames() {
		if rules := spec.Tables[table].Rules; len(rules.PrimaryKey)+len(rules.Checks) > 0 {
			lines = append(lines, fmt.Sprintf("the key or checks of %s %s", table, jsonDigest(rules)))
		}
	}
	for _, input := range task.Inputs {
		content := []string{jsonDigest(input.Payload())}
		for _, t := range input.Tables {
			// A grapher table inherits its key.
			content = append(content, strings.Join(t.PrimaryKey, "\x00"))
		}
		lines = append(lines, fmt.Sprintf("%s %s", input.URI, digest(content...)))
		if input.Snapshot != nil {
			lines = append(lines, fmt.Sprintf("the read options of %s %s", input.URI, jsonDigest(input.Snapshot.Read)))
		}
		if readsMetadata {
			described := *input
			described.Key, described.Recipe = "", nil
			lines = append(lines, fmt.Sprintf("the metadata of %s %s", input.URI, jsonDigest(described)))
		}
	}
	slices.Sort(lines)
	return lines
}

// difference says how two recipes differ, or "".
func difference(before, after []string) string {
	label := func(line string) string { return line[:max(0, strings.LastIndexByte(line, ' '))] }
	old := map[string]string{}
	for _, line := range before {
		old[label(line)] = line
	}
	var changes []string
	// Lines about an input say nothing more once the input itself is reported.
	reported := map[string]bool{}
	note := func(name, what string) {
		if !reported[name[strings.LastIndexByte(name, ' ')+1:]] {
			changes, reported[name] = append(changes, name+" "+what), true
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
	const shown = 3
	if len(changes) > shown {
		changes = append(changes[:shown], fmt.Sprintf("and %d more", len(changes)-shown))
	}
	return strings.Join(changes, ", ")
}

// concerns reports whether a recipe line is about an input.
func concerns(line string, input dag.URI) bool { return strings.Contains(line, string(input)+" ") }

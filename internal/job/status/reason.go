package status

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/etl/etl/internal/model/access"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/download"
)

// forRecord makes an error fit for a store that more people can read than the job's log. It keeps the
// opening line and those that name a step, and so drops what a script printed and the rows that a check quoted.
func forRecord(text string) string {
	lines := strings.Split(environment().Scrub(text), "\n")
	namesAStep := regexp.MustCompile(`^(data|snapshot)(-private)?://`)
	kept := lines[:1]
	for i := 1; i < len(lines); i++ {
		if namesAStep.MatchString(lines[i]) || i == 1 && strings.HasSuffix(lines[0], "because:") {
			kept = append(kept, lines[i])
		}
	}
	text = strings.ReplaceAll(strings.Join(kept, "; "), ":;", ":")
	// A key may be written out in an address, as its user or in its query.
	text = regexp.MustCompile(`(://)[^/\s]*@`).ReplaceAllString(text, "$1")
	text = regexp.MustCompile(`(://[^\s?]*)\?\S*[^\s:]`).ReplaceAllString(text, "$1")
	text = strings.Join(strings.Fields(text), " ")
	const longest = 500
	if runes := []rune(text); len(runes) > longest {
		return string(runes[:longest]) + "…"
	}
	return text
}

// environment treats every long variable as a secret, and short ones whose name suggests it, since any program may have quoted one.
func environment() download.Secrets {
	sensitive := regexp.MustCompile(`(?i)token|secret|passw|key`)
	// These hold names that messages are full of, such as the job's own.
	harmless := regexp.MustCompile(`^(PWD|OLDPWD|HOME|USER|LOGNAME|TMPDIR|` +
		`(BUILDKITE|GITHUB|GIT)_\w*(NAME|SLUG|LABEL|BRANCH|JOB|WORKFLOW|MESSAGE))$`)
	request := download.Request{Header: map[string]string{}}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if sensitive.MatchString(name) || len(value) >= 8 && !harmless.MatchString(name) {
			request.Header[name] = "${" + name + "}"
		}
	}
	return request.Secrets()
}

// mayQuoteRestricted reports whether a public job builds something that is private or non_redistributable.
func (b *Board) mayQuoteRestricted(j *job) bool {
	if b.graph == nil {
		return true
	}
	withheld := access.WithheldSteps(b.eng.Workspace.Sources, access.Unbuilt(b.graph.Steps))
	isRestricted := func(step *dag.Step) bool { return step.Restricted || withheld.Has(step.URI) }
	return b.guard.Withholds(j.Descriptors) || slices.ContainsFunc(snapshot.Dependants(b.graph, j.Descriptors), isRestricted)
}

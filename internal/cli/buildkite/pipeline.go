// Package buildkite writes pipelines, log groups and annotations for Buildkite.
package buildkite

import (
	"fmt"
	"strconv"
	"strings"
)

// Step is a command to run on a schedule.
type Step struct {
	Label   string
	Command []string
}

const heading = `# Printed by 'etl buildkite'. Run that again after adding a job or a script.

anchors:
  # Exit 1 is failed work, such as a producer that is down, and -1 a lost agent.
  # Exit 2 is a mistake in the workspace, which a retry would not mend.
  - &retry-settings
    retry:
      automatic:
        - {exit_status: 1, limit: 2}
        - {exit_status: -1, limit: 2}
  # The build step in pipeline.yml is in this group too, so no checkout is reset under a running job.
  - &shared-checkout-lock
    concurrency: 1
    concurrency_group: etl/shared-checkout

steps:
`

// Pipeline returns the YAML of a pipeline that runs steps one at a time.
func Pipeline(steps []Step) string {
	var out strings.Builder
	out.WriteString(heading)
	for _, step := range steps {
		words := make([]string, len(step.Command))
		for i, word := range step.Command {
			words[i] = shellWord(word)
		}
		fmt.Fprintf(&out, "  - label: %s\n    command: %s\n    <<: [*retry-settings, *shared-checkout-lock]\n",
			scalar(step.Label), scalar(strings.Join(words, " ")))
	}
	return out.String()
}

func plain(text, extra string) bool {
	return text != "" && strings.Trim(strings.ToLower(text), "abcdefghijklmnopqrstuvwxyz0123456789-_./"+extra) == ""
}

func shellWord(word string) string {
	if plain(word, "") {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// scalar quotes text for YAML. It doubles each $, since the agent expands $NAME on upload.
func scalar(text string) string {
	if plain(text, " ") && text == strings.TrimSpace(text) {
		return text
	}
	return strconv.Quote(strings.ReplaceAll(text, "$", "$$"))
}

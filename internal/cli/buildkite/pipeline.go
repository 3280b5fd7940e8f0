// Package buildkite writes pipelines, log groups and annotations for Buildkite.
package buildkite

import (
	"fmt"
	"strconv"
	"strings"
)

// Heading starts a pipeline that runs its steps one at a time.
const Heading = `# Printed by 'etl buildkite'. Run that again after adding a job or a script.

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

// Step returns the YAML of a step that follows the Heading.
func Step(label string, command []string) string {
	words := make([]string, len(command))
	for i, word := range command {
		words[i] = shellWord(word)
	}
	return fmt.Sprintf("  - label: %s\n    command: %s\n    <<: [*retry-settings, *shared-checkout-lock]\n",
		scalar(label), scalar(strings.Join(words, " ")))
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

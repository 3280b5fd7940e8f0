// Package buildkite writes pipelines, log groups and annotations for Buildkite.
package buildkite

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/etl/etl/internal/platform/process"
)

// Limits are what every step of a workspace has in common.
type Limits struct {
	ConcurrencyGroup string
	Timeout          time.Duration
}

func (l Limits) fill(template string) string {
	return fmt.Sprintf(template, scalar(l.ConcurrencyGroup), int(math.Ceil(l.Timeout.Minutes())))
}

// Heading starts a pipeline that runs its steps one at a time.
func (l Limits) Heading() string {
	return l.fill(`# Printed by 'etl buildkite'. Run that again after adding a job or a script.
# Each push of a job starts pipeline.yml, which loads the warehouse and writes the site.

anchors:
  # Exit 1 is failed work, such as a producer that is down, and -1 a lost agent. A retry would
  # not mend exit 2, a mistake in the workspace, or exit 3, a release that waits for a person.
  - &retry-settings
    timeout_in_minutes: %[2]d
    retry:
      automatic:
        - {exit_status: 1, limit: 2}
        - {exit_status: -1, limit: 2}
  # The build step in pipeline.yml is in this group too, so no checkout is reset under a running job.
  - &shared-checkout-lock
    concurrency: 1
    concurrency_group: %[1]s

steps:
`)
}

// Build returns the pipeline that builds and publishes a workspace, which is in folder of the repository.
func (l Limits) Build(folder string) string {
	etl := "etl"
	if folder != "." {
		etl += " -C " + process.ShellWord(folder)
	}
	// The site is written even if a dataset fails, and the step then fails all the same.
	command := fmt.Sprintf("code=0; %s run --grapher --continue-on-failure || code=$?; %[1]s site public && exit $code", etl)
	return `# Printed by 'etl buildkite --build'. The agent needs etl on its PATH.
# It runs on each push, which includes the commits of update jobs.

steps:
  - label: Build datasets, load the warehouse and write the site
    command: ` + scalar(command) + l.fill(`
    artifact_paths: public/**/*
    timeout_in_minutes: %[2]d
    # Shared with automatic_dataset_updates.yml, so no checkout is reset under a running job.
    concurrency: 1
    concurrency_group: %[1]s
    retry:
      automatic:
        - {exit_status: -1, limit: 2}
`)
}

// Step returns the YAML of a step that follows the Heading.
func Step(label string, command []string) string {
	words := make([]string, len(command))
	for i, word := range command {
		words[i] = process.ShellWord(word)
	}
	return fmt.Sprintf("  - label: %s\n    command: %s\n    <<: [*retry-settings, *shared-checkout-lock]\n",
		scalar(label), scalar(strings.Join(words, " ")))
}

// scalar quotes text for YAML. It doubles each $, since the agent expands $NAME on upload.
func scalar(text string) string {
	// YAML would read a single word such as true or 2024 as something other than text.
	severalPlainWords := regexp.MustCompile(`^[A-Za-z][\w.-]*([ /][\w.-]+)+$`)
	if severalPlainWords.MatchString(text) {
		return text
	}
	return strconv.Quote(strings.ReplaceAll(text, "$", "$$"))
}

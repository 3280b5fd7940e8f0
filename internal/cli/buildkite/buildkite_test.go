package buildkite

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"
)

// The agent parses the YAML, turns each $$ into $, and gives the command to a shell.
func TestNamesReachTheAgentAndTheShellAsTheyAre(t *testing.T) {
	for _, name := range []string{"prices", "a b", "2024", "1.50", "true", "null", "- x", "it's: $HOME `id` #1", "Côte \"d\"\n\\"} {
		text := Limits{ConcurrencyGroup: name, Timeout: 90 * time.Second}.Heading() + Step(name, []string{"printf", "%s", name})
		var pipeline struct {
			Steps []struct {
				Label   any
				Command string
				Group   any `yaml:"concurrency_group"`
				Minutes int `yaml:"timeout_in_minutes"`
			}
		}
		if err := yaml.Unmarshal([]byte(text), &pipeline); err != nil {
			t.Fatalf("%q: %v", name, err)
		}
		step, escaped := pipeline.Steps[0], strings.ReplaceAll(name, "$", "$$")
		if step.Label != escaped || step.Group != escaped || step.Minutes != 2 {
			t.Errorf("%q gave %#v", name, step)
		}
		out, err := exec.Command("sh", "-c", strings.ReplaceAll(step.Command, "$$", "$")).Output()
		if err != nil || string(out) != name {
			t.Errorf("%q reached the command as %q (%v)", name, out, err)
		}
	}
}

func TestTextCannotStartAGroup(t *testing.T) {
	var log strings.Builder
	Group(&log, "pull\n+++ more")
	Text(&log, "first\n--- second\n")
	if want := "--- pull +++ more\n  first\n  --- second\n"; log.String() != want {
		t.Errorf("got %q, want %q", &log, want)
	}
}

func TestAnnotationIsEscapedAndCutShort(t *testing.T) {
	dir := t.TempDir()
	heard := filepath.Join(dir, "heard")
	agent := "#!/bin/sh\n{ echo \"$@\"; cat; } > '" + heard + "'\n"
	if err := os.WriteFile(filepath.Join(dir, "buildkite-agent"), []byte(agent), 0o777); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	t.Setenv("BUILDKITE", "true")
	t.Setenv("BUILDKITE_STEP_ID", "7")

	annotation := Annotation{Failed: true, Title: "a <b>", Details: "</pre>" + strings.Repeat("é", 1<<20)}
	if err := annotation.Send(t.Context(), "run"); err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(heard)
	if err != nil || len(text) > 1<<20 {
		t.Fatalf("the agent got %d bytes (%v)", len(text), err)
	}
	for _, want := range []string{"annotate --style error --context etl-run-7\n", "a &lt;b&gt;", "&lt;/pre&gt;", "é\n(the rest is in the log)"} {
		if !strings.Contains(string(text), want) {
			t.Errorf("the agent did not get %q", want)
		}
	}
}

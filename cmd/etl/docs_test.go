package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/etl/etl/internal/testkit"
	"github.com/etl/etl/internal/testkit/providertest"
	"github.com/etl/etl/internal/testkit/sdmxtest"
)

func manual(t *testing.T) []string {
	pages, err := filepath.Glob("../../docs/*.md")
	noError(t, err)
	return append(pages, "../../README.md", "../../CHANGELOG.md")
}

// shownCommands returns each call of etl in a page's code blocks.
func shownCommands(page string) (commands []string) {
	call := regexp.MustCompile(`(?m)(?:^|[ (])(etl [a-z-](?:"[^"]*"|'[^']*'|[^\n;&|)>#'"])*)`)
	for _, block := range regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```").FindAllStringSubmatch(page, -1) {
		for line := range strings.Lines(block[2]) {
			if block[1] == "console" && !strings.HasPrefix(line, "$ ") || strings.HasPrefix(strings.TrimSpace(line), "#") {
				continue
			}
			line, _, _ = strings.Cut(line, " # ")
			if m := call.FindStringSubmatch(line); m != nil {
				commands = append(commands, strings.TrimSpace(m[1]))
			}
		}
	}
	return commands
}

// Each command runs in the shipped workspace, with its providers on loopback. One that
// would reach another host, or needs the reader's own files, is only parsed.
func TestCommandsInTheManual(t *testing.T) {
	t.Parallel()
	runs := regexp.MustCompile(`^etl (run|ls|query|site|init|bump|check|graph|gc|buildkite|sdmx (read|inspect|convert|providers|\w+ (ESTAT|INSEE)))\b`)
	needsMore := regexp.MustCompile(`--refresh|--url|--debug`)
	hasOwnTest := map[string]bool{"tutorial.md": true, "tutorial-updates.md": true, "history.md": true}
	provider := providertest.Start(employmentFlow())
	t.Cleanup(provider.Close)
	for _, page := range manual(t) {
		commands := shownCommands(string(readFile(t, page)))
		if len(commands) == 0 || hasOwnTest[filepath.Base(page)] {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			dir := shipped(t)
			data := sdmxtest.Dataset{Seed: 1, Observations: 10}
			noError(t, data.WriteFile(filepath.Join(dir, "response.xml"), sdmxtest.Generic))
			noError(t, data.WriteFile(filepath.Join(dir, "data.csv.gz"), sdmxtest.CSV1))
			testkit.WriteFiles(t, dir, map[string]string{
				"dsd.xml": string(data.Structure()),
				"etl.yml": "mirrors: [snapshots/samples]\ncache: cache\nproviders: {ESTAT: {url: '" + provider.URL + "'}, INSEE: {url: '" + provider.URL + "', agency: ESTAT}}\n",
			})
			etl(t, dir, "run")
			for _, line := range commands {
				if !runs.MatchString(line) || needsMore.MatchString(line) {
					line += " --help"
				}
				cmd := exec.Command("sh", "-c", strings.ReplaceAll(line, " /data/", " ./out/"))
				cmd.Dir, cmd.Env = dir, command(dir).Env
				if out := call(cmd); out.code != 0 {
					t.Errorf("%s: exit code %d\n%s", line, out.code, out.stderr)
				}
			}
		})
	}
}

func TestLinksInTheManual(t *testing.T) {
	for _, page := range manual(t) {
		for _, link := range regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]+))?\)`).FindAllStringSubmatch(string(readFile(t, page)), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if link[2] != "" && !regexp.MustCompile("(?im)^#+ \\W*"+strings.ReplaceAll(link[2], "-", `\W+`)+`\W*$`).Match(readFile(t, target)) {
				t.Errorf("%s: %s has no heading %s", page, target, link[2])
			}
		}
	}
}

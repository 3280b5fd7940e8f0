package main

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/etl/etl/internal/testkit"
)

// TestTutorial types each command of docs/tutorial.md, and looks for the lines shown after it, in order.
func TestTutorial(t *testing.T) {
	t.Parallel()
	testkit.Program(t, "git")
	page, err := os.ReadFile(filepath.Join("..", "..", "docs", "tutorial.md"))
	if err != nil {
		t.Fatal(err)
	}
	dir, typed := t.TempDir(), 0
	for _, block := range regexp.MustCompile("(?s)```console(\n.*?)```").FindAllStringSubmatch(string(page), -1) {
		for _, entry := range strings.Split(block[1], "\n$ ")[1:] {
			line, shown, _ := strings.Cut(entry, "\n")
			if strings.HasSuffix(line, "<<'END'") {
				line, shown = entry, ""
			}
			typed++
			if folder, found := strings.CutPrefix(line, "cd "); found {
				dir = filepath.Join(dir, folder)
				continue
			}
			if line == "etl serve" {
				seeTheChart(t, dir)
				continue
			}
			shell := exec.Command("sh", "-ec", line)
			shell.Dir, shell.Env = dir, append(command(dir).Env, testkit.GitEnv()...)
			out, err := shell.CombinedOutput()
			rest := string(out)
			for want := range strings.Lines(shown) {
				var found bool
				if _, rest, found = strings.Cut(rest, strings.TrimSuffix(want, "\n")); !found {
					t.Fatalf("$ %s\ndid not print %q:\n%s", line, want, out)
				}
			}
			if err != nil {
				t.Fatalf("$ %s\n%v\n%s", line, err, out)
			}
		}
	}
	if typed < 10 {
		t.Errorf("found only %d commands", typed)
	}
}

// seeTheChart follows links from the catalogue's front page to the dataset's chart.
func seeTheChart(t *testing.T, dir string) {
	cmd := command(dir, "serve", "--port", "0")
	output, err := cmd.StdoutPipe()
	cmd.Stderr = cmd.Stdout
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	address := ""
	for lines := bufio.NewScanner(output); address == "" && lines.Scan(); {
		address = regexp.MustCompile(`http://[\w.]+:\d+`).FindString(lines.Text())
	}
	get := func(path string) string {
		response, err := http.Get(address + "/" + path)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return string(body)
	}
	page := get("")
	for _, title := range []string{"Apple harvest", `Harvest \(tonnes\)`} {
		link := regexp.MustCompile(`href="[./]*([^"]*/farms/[^"]*)"[^>]*>(\s*<\w+>)*` + title).FindStringSubmatch(page)
		if link == nil {
			t.Fatalf("no link to %s in:\n%s", title, page)
		}
		page = get(link[1])
	}
	if !strings.Contains(page, "chart") {
		t.Errorf("the indicator's page has no chart:\n%s", page)
	}
}

package main

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/etl/etl/internal/testkit"
)

func TestTutorial(t *testing.T)          { followTutorial(t, "tutorial.md") }
func TestTutorialOfUpdates(t *testing.T) { followTutorial(t, "tutorial-updates.md") }

// typedCommand is a command of a tutorial, with the output that the page shows for it.
type typedCommand struct{ line, shown string }

func typedCommands(page string) (commands []typedCommand) {
	// A command goes on to the end of its here-document, or else of the line on which its quotes close.
	wholeCommand := regexp.MustCompile(`(?s)^(?:[^\n]*<<'END'\n.*|(?:"[^"]*"|[^\n])*)`)
	for _, block := range regexp.MustCompile("(?s)```console(\n.*?)```").FindAllStringSubmatch(page, -1) {
		for _, entry := range strings.Split(block[1], "\n$ ")[1:] {
			line := wholeCommand.FindString(entry)
			commands = append(commands, typedCommand{line, strings.Trim(entry[len(line):], "\n")})
		}
	}
	return commands
}

// followTutorial types each command of a page, and looks for the lines shown after it, in order.
// A command must succeed, unless the page goes on to show its exit code.
func followTutorial(t *testing.T, name string) {
	t.Parallel()
	testkit.Program(t, "git")
	feed := testkit.FreeAddress(t)
	_, port, _ := strings.Cut(feed, ":")
	commands := typedCommands(strings.ReplaceAll(string(readFile(t, "../../docs/"+name)), "8731", port))
	if len(commands) < 10 {
		t.Fatalf("found only %d commands", len(commands))
	}
	dir := t.TempDir()
	var server *exec.Cmd
	for i, typed := range commands {
		shell := exec.Command("sh", "-ec", typed.line)
		shell.Dir, shell.Env = dir, append(command(dir).Env, testkit.GitEnv()...)
		switch {
		case strings.HasPrefix(typed.line, "cd "):
			dir = filepath.Join(dir, strings.TrimPrefix(typed.line, "cd "))
		case typed.line == "etl serve":
			seeTheChart(t, dir)
		case strings.HasSuffix(typed.line, " &"):
			testkit.Program(t, strings.Fields(typed.line)[0])
			server = shell
			server.Args[2] = "exec " + strings.TrimSuffix(typed.line, " &")
			testkit.Serve(t, server, func() bool { return isListening(feed) })
		case typed.line == "kill $!":
			noError(t, server.Process.Kill())
		case typed.line != "echo $?":
			wantCode := "0"
			if i+1 < len(commands) && commands[i+1].line == "echo $?" {
				wantCode = commands[i+1].shown
			}
			typed.check(t, shell, wantCode)
		}
	}
}

func (typed typedCommand) check(t *testing.T, shell *exec.Cmd, wantCode string) {
	out, err := shell.CombinedOutput()
	if code := strconv.Itoa(exitCode(err)); code != wantCode {
		t.Fatalf("$ %s\nexited with %s, want %s:\n%s", typed.line, code, wantCode, out)
	}
	commitsAndTimes := regexp.MustCompile(`\b[0-9a-f]{10}\b|\d{4}-\d\d-\d\d( [\d:]+)?`)
	rest := commitsAndTimes.ReplaceAllString(string(out), "*")
	for want := range strings.SplitSeq(commitsAndTimes.ReplaceAllString(typed.shown, "*"), "\n") {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("$ %s\ndid not print %q:\n%s", typed.line, want, out)
		}
	}
}

func isListening(address string) bool {
	conn, err := net.Dial("tcp", address)
	return err == nil && conn.Close() == nil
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

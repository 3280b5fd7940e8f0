package git

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/go-git/gcfg"
	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
)

// config is git's configuration, in the order read. go-git's own reader knows
// neither includes nor the environment, which is where CI systems put credentials.
type config []setting

type setting struct{ section, subsection, name, value string }

func readConfig(gitDir, commonDir string) (config, error) {
	var files []string
	if os.Getenv("GIT_CONFIG_NOSYSTEM") == "" {
		files = append(files, cmp.Or(os.Getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig"))
	}
	if global, set := os.LookupEnv("GIT_CONFIG_GLOBAL"); set {
		files = append(files, global)
	} else {
		files = append(files, filepath.Join(userConfigDir(), "config"), from("", "~/.gitconfig"))
	}
	var c config
	for _, file := range append(files, filepath.Join(commonDir, "config"), filepath.Join(gitDir, "config.worktree")) {
		if err := c.read(file, gitDir, 0); err != nil {
			return nil, err
		}
	}
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	for i := range count {
		s := parseKey(os.Getenv(fmt.Sprint("GIT_CONFIG_KEY_", i)))
		s.value = os.Getenv(fmt.Sprint("GIT_CONFIG_VALUE_", i))
		c = append(c, s)
	}
	return c, nil
}

func userConfigDir() string {
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), from("", "~/.config")), "git")
}

func (c *config) read(file, gitDir string, depth int) error {
	text, err := os.ReadFile(file)
	if err != nil || depth > 10 {
		return nil //nolint:nilerr // git too passes over a file that it cannot read
	}
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	err = gcfg.ReadWithCallback(bytes.NewReader(text), func(section, subsection, name, value string, _ bool) error {
		s := setting{strings.ToLower(section), subsection, strings.ToLower(name), value}
		*c = append(*c, s)
		if s.name == "path" && (s.section == "include" || s.section == "includeif" && inGitDir(subsection, gitDir)) {
			return c.read(from(filepath.Dir(file), value), gitDir, depth+1)
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}

// inGitDir evaluates the condition of an includeIf.
func inGitDir(condition, gitDir string) bool {
	pattern, ok := strings.CutPrefix(condition, "gitdir:")
	return ok && gitignore.ParsePattern(from("**", pattern), nil).Match(strings.Split(gitDir, "/")[1:], true) == gitignore.Exclude
}

func parseKey(key string) setting {
	section, rest, _ := strings.Cut(key, ".")
	dot := strings.LastIndex(rest, ".")
	return setting{section: strings.ToLower(section), subsection: rest[:max(dot, 0)], name: strings.ToLower(rest[dot+1:])}
}

// all returns each value of a key such as remote.origin.url.
func (c config) all(key string) (values []string) {
	want := parseKey(key)
	for _, s := range c {
		if want.value = s.value; s == want {
			values = append(values, s.value)
		}
	}
	return values
}

func (c config) get(key string) string { return last(c.all(key)) }

func last(values []string) string {
	if len(values) == 0 {
		return ""
	}
	return values[len(values)-1]
}

// http returns the values of http.<name> that apply to url. An empty one cancels those before it.
func (c config) http(name, url string) (values []string) {
	for _, s := range c {
		switch {
		case s.section != "http" || s.name != name:
		case s.subsection != "" && !strings.HasPrefix(url+"/", strings.TrimSuffix(s.subsection, "/")+"/"):
		case s.value == "":
			values = nil
		default:
			values = append(values, s.value)
		}
	}
	return values
}

// rewrite applies the longest matching url.<base>.<rule>, and reports whether there was one.
func (c config) rewrite(url, rule string) (string, bool) {
	var best setting
	for _, s := range c {
		if s.section == "url" && s.name == rule && strings.HasPrefix(url, s.value) && len(s.value) > len(best.value) {
			best = s
		}
	}
	return best.subsection + url[len(best.value):], best.value != ""
}

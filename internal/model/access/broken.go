package access

import (
	"io/fs"
	"regexp"
	"strings"

	"github.com/etl/etl/internal/model/dag"
)

// PrivateMentions counts how often each private step is named in DAG files, which need not load.
func PrivateMentions(sources fs.FS, dagFiles []string) map[string]int {
	mentions := map[string]int{}
	for _, name := range dagFiles {
		for word := range strings.FieldsSeq(looseText(sources, name)) {
			if _, step, found := strings.Cut(word, "-private:"); found {
				mentions[strings.Trim(step, `:,'"[]{}`)]++
			}
		}
	}
	return mentions
}

// MaySayPrivate reports whether a snapshot's descriptor, which does not load, has an is_public that is not plainly true.
func MaySayPrivate(sources fs.FS, u dag.URI) bool {
	text := looseText(sources, u.Source())
	plainlyPublic := regexp.MustCompile(`is_public:\s*true\b`).FindAllString(text, -1)
	return strings.Count(text, "is_public") > len(plainlyPublic)
}

// looseText drops zero bytes, so that a key is found in UTF-16 too. A file that is missing has no text.
func looseText(sources fs.FS, name string) string {
	text, _ := fs.ReadFile(sources, name)
	return strings.ReplaceAll(string(text), "\x00", "")
}

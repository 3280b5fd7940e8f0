package site

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/platform/textfile"
)

// code is what a page may say of a step's code.
type code struct {
	SQL     string
	Missing string // why there is no SQL, as a sentence
}

// readCode gives only the SQL that built the tables. A script is never shown, since it may hold a password.
func readCode(sources fs.FS, e *entry) code {
	name := e.URI.Source() + ".sql"
	isItsLine := func(line string) bool { return strings.HasPrefix(line, name+" ") }
	switch {
	case len(e.Recipe) == 0:
		return code{}
	case !slices.ContainsFunc(e.Recipe, isItsLine):
		return code{Missing: "This step is a script, whose code is not shown."}
	case e.Withheld:
		return code{Missing: "Its SQL is not shown, since it may quote data that may not be redistributed."}
	}
	content, _ := fs.ReadFile(sources, name) // A file that is gone has changed too.
	if !slices.Contains(e.Recipe, name+" "+store.Sum(content).MD5) {
		return code{Missing: "Its SQL has changed since this build, and is shown again after the next."}
	}
	text, _, _ := textfile.Decode(name, content) // It was decoded when it was built.
	return code{SQL: strings.TrimSpace(string(text))}
}

// addNotes gives each stop of a trail its processing notes. One that is inherited stays with the step that wrote it.
func addNotes(trail []*stop) {
	var seen []string
	for _, s := range slices.Backward(trail) {
		for _, note := range s.written {
			if !slices.Contains(seen, note) {
				seen, s.Notes = append(seen, note), append(s.Notes, note)
			}
		}
	}
}

// remark is a text that some of a dataset's columns have.
type remark struct {
	Text    string
	Columns []string // nil if it holds for all the values
}

// Caveats lists each description_key of the dataset's columns once.
func (e *entry) Caveats() []remark {
	return e.remarks(func(c meta.Column) []string { return c.DescriptionKey })
}

// Processing lists each description_processing of the dataset's columns once.
func (e *entry) Processing() []remark {
	return e.remarks(func(c meta.Column) []string { return meta.Union(nil, c.DescriptionProcessing) })
}

func (e *entry) remarks(textsOf func(meta.Column) []string) (remarks []remark) {
	place := map[string]int{}
	var values []string
	for _, t := range e.Tables {
		for _, c := range t.Columns {
			if !slices.Contains(t.PrimaryKey, c.Name) {
				values = append(values, c.Name)
			}
			if len(textsOf(c.Meta)) == 0 {
				continue
			}
			for _, text := range textsOf(c.Meta.Readable()) {
				if _, found := place[text]; !found {
					place[text], remarks = len(remarks), append(remarks, remark{Text: text})
				}
				remarks[place[text]].Columns = append(remarks[place[text]].Columns, c.Name)
			}
		}
	}
	for i := range remarks {
		if slices.Equal(remarks[i].Columns, values) {
			remarks[i].Columns = nil
		}
	}
	return remarks
}

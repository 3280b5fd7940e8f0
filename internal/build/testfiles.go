package build

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/etl/etl/internal/platform/textfile"
)

// TestSuffix ends the name of the file that holds a step's tests.
const TestSuffix = ".test.yml"

// IsTestRows reports whether a file has a name under which a step's tests may keep rows.
func IsTestRows(stem, file string) bool {
	return strings.HasPrefix(file, stem+".test.") && path.Ext(file) == ".csv"
}

// testFiles picks a step's tests from its own files. Whatever the step itself may read stays a side file, and
// so part of its key: any file of a script, a test file that the SQL quotes, and a CSV file that no test names.
func (f *Finder) testFiles(stem string, l Listing) []string {
	file := stem + TestSuffix
	if !slices.Contains(l.Own, file) || !slices.Equal(l.Code, []string{stem + "." + SQL}) {
		return nil
	}
	if strings.Contains(f.text(l.Code[0])+f.text(stem+specSuffix), path.Base(file)+"'") {
		return nil
	}
	tests := []string{file}
	text := f.text(file)
	for _, name := range l.Own {
		if IsTestRows(stem, name) && strings.Contains(text, path.Base(name)) {
			tests = append(tests, name)
		}
	}
	return tests
}

// text is empty for a file that cannot be read, which is reported by whoever needs that file.
func (f *Finder) text(name string) string {
	raw, _ := fs.ReadFile(f.ws.Sources, name)
	text, _, _ := textfile.Decode(name, raw)
	return string(text)
}

func (l Listing) withoutTests() []string {
	return slices.DeleteFunc(slices.Clone(l.Own), func(name string) bool { return slices.Contains(l.Tests, name) })
}

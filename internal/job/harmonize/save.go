package harmonize

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/etl/etl/internal/executor/sqlstep/regions"
	"github.com/etl/etl/internal/platform/files"
	"github.com/etl/etl/internal/platform/jsonfile"
	"github.com/etl/etl/internal/platform/textfile"
)

// Save adds the decision to a step's file, whose path it returns. The rest of the file stays as it is.
func (d Decision) Save(root, stem string) (file string, err error) {
	file, text, item := stem+regions.MappingSuffix, "{}\n", jsonfile.Quote(d.Raw)+": "+jsonfile.Quote(d.Name)
	if d.Name == "" {
		file, text, item = stem+regions.ExcludedSuffix, "[]\n", jsonfile.Quote(d.Raw)
	}
	path := filepath.Join(root, filepath.FromSlash(file))
	var form textfile.Form
	if old, err := os.ReadFile(path); err == nil {
		if old, form, err = textfile.Decode(file, old); err != nil {
			return file, err
		}
		text = string(old)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return file, err
	}
	end := strings.LastIndexAny(text, "]}")
	if end < 0 {
		return file, fmt.Errorf("%s is not JSON; correct it, and run this again", file)
	}
	newline := "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	// A name that is listed with no mapping yet is filled in where it stands.
	blank := regexp.MustCompile(regexp.QuoteMeta(jsonfile.Quote(d.Raw)) + `\s*:\s*(""|null)`)
	if blank.MatchString(text) {
		text = blank.ReplaceAllLiteralString(text, item)
	} else {
		head := strings.TrimRight(text[:end], " \t\r\n")
		indent := "  "
		if m := regexp.MustCompile(`\n([ \t]+)"`).FindStringSubmatch(text); m != nil {
			indent = m[1]
		}
		if !strings.HasSuffix(head, "{") && !strings.HasSuffix(head, "[") {
			head += ","
		}
		text = head + newline + indent + item + newline + text[end:]
	}
	return file, files.Write(path, form.Encode(text))
}

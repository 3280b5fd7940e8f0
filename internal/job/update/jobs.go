package update

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/suggest"
	"github.com/etl/etl/internal/platform/textfile"
)

// Job is the descriptors that share an autoupdate.name.
type Job struct {
	Name        string
	Descriptors []*snapshot.Descriptor
	Err         error // why some of them do not load
}

// Paused returns why the job is skipped, or "" if it is not. One descriptor pauses the whole job.
func (j Job) Paused() string {
	for _, d := range j.Descriptors {
		if why := d.Autoupdate.Paused; why != "" && !strings.EqualFold(why, "false") {
			return why
		}
	}
	return ""
}

// Jobs returns every job, sorted by name. A broken descriptor spoils only its own.
func Jobs(sources fs.FS) ([]Job, error) {
	paths, err := snapshot.List(sources)
	if err != nil {
		return nil, err
	}
	mention := regexp.MustCompile(`(?m)^autoupdate:(?:[\s{]*name:\s*["']?([^"',}#\r\n]+))?`)
	jobs := map[string]Job{}
	for _, path := range paths {
		text, err := fs.ReadFile(sources, path)
		if err != nil {
			return nil, err
		}
		preview := textfile.Preview(text)
		if !bytes.Contains(preview, []byte("autoupdate")) { // This saves parsing thousands of descriptors.
			continue
		}
		name := ""
		d, err := snapshot.Parse(path, text)
		if err == nil {
			name = d.Autoupdate.Name
		} else if found := mention.FindSubmatch(preview); found != nil {
			name = cmp.Or(string(bytes.TrimSpace(found[1])), path)
		}
		if name == "" {
			continue
		}
		job := jobs[name]
		job.Name = name
		job.Err = errors.Join(job.Err, err)
		if err == nil {
			job.Descriptors = append(job.Descriptors, d)
		}
		jobs[name] = job
	}
	return slices.SortedFunc(maps.Values(jobs), func(a, b Job) int { return strings.Compare(a.Name, b.Name) }), nil
}

// Pick returns the items that names ask for, in their own order, or all of them for no names.
func Pick[T any](all []T, namesOf func(T) []string, names []string) ([]T, error) {
	var known []string
	var picked []T
	for _, item := range all {
		own := namesOf(item)
		known = append(known, own...)
		if len(names) == 0 || slices.ContainsFunc(own, func(name string) bool { return slices.Contains(names, name) }) {
			picked = append(picked, item)
		}
	}
	var errs []error
	for _, name := range names {
		if !slices.Contains(known, name) {
			errs = append(errs, fmt.Errorf("there is no job %q%s", name, cmp.Or(suggest.Hint(name, known), "; "+HowToMakeAJob)))
		}
	}
	return picked, errors.Join(errs...)
}

// HowToMakeAJob is the remedy where there is none.
const HowToMakeAJob = "a job is the descriptors that hold 'autoupdate: {name: NAME}'"

package update

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/etl/etl/internal/platform/git"
	"github.com/etl/etl/internal/platform/workspace"
)

// Scheduled is a job or a hand-written script, to be run on a schedule.
type Scheduled struct {
	Names   []string // its own, then those of the jobs that a script stands in for
	Command []string // to run at the top of the repository
	// Descriptors are the paths of those that a script updates.
	Descriptors []string
}

const scriptPattern = "scripts/update-*.sh"

// HasScripts reports whether a workspace has any hand-written job.
func HasScripts(sources fs.FS) bool {
	scripts, _ := fs.Glob(sources, scriptPattern) // the pattern is sound
	return len(scripts) > 0
}

// FolderOf returns where a workspace lies in its repository: "." at the top, or if it is in none.
func FolderOf(ws *workspace.Workspace) (string, error) {
	repo, err := git.Open(ws.Root)
	if errors.Is(err, git.ErrNoRepository) {
		return ".", nil
	}
	if err != nil {
		return "", err
	}
	return repo.Folder(), nil
}

// Schedule lists what to run so that each dataset is updated once. A script
// stands in for a job whose name it bears, that it calls, or whose descriptors it lists.
func Schedule(ws *workspace.Workspace) ([]Scheduled, error) {
	sources := ws.Sources
	folder, err := FolderOf(ws)
	if err != nil {
		return nil, err
	}
	jobs, err := Jobs(sources)
	if err != nil {
		return nil, err
	}
	scripts, _ := fs.Glob(sources, scriptPattern) // the pattern is sound
	var all []Scheduled
	var errs []error
	owners := map[string]string{} // of descriptors
	for _, script := range scripts {
		text, err := fs.ReadFile(sources, script)
		if err != nil {
			return nil, err
		}
		name := strings.TrimSuffix(strings.TrimPrefix(script, "scripts/update-"), ".sh")
		s := Scheduled{Names: []string{name}, Command: []string{"bash", filepath.Join(folder, script)}}
		listed, called := readScript(string(text))
		jobs = slices.DeleteFunc(jobs, func(job Job) bool {
			own := job.paths()
			unlisted := slices.DeleteFunc(job.paths(), func(path string) bool { return slices.Contains(listed, path) })
			listsSome, isNamesake := len(unlisted) < len(own), job.Name == name
			switch {
			case slices.Contains(called, job.Name):
			case !listsSome && !isNamesake:
				return false
			case len(unlisted) > 0 && len(listed) > 0:
				errs = append(errs, fmt.Errorf("%s stands in for job %s but does not list %s; "+
					"list it there, or give it another autoupdate.name", script, job.Name, unlisted[0]))
			}
			s.Names = append(s.Names, job.Name)
			listed = append(listed, own...)
			return true
		})
		for _, path := range listed {
			if other := owners[path]; other != "" && other != script {
				errs = append(errs, fmt.Errorf("both %s and %s update %s; leave it to one", other, script, path))
			}
			owners[path] = script
		}
		s.Descriptors = listed
		all = append(all, s)
	}
	for _, job := range jobs {
		command := []string{"etl", "autoupdate"}
		if folder != "." {
			command = append(command, "-C", folder)
		}
		if strings.HasPrefix(job.Name, "-") {
			command = append(command, "--")
		}
		// A broken descriptor fails its own step, and holds up no other.
		all = append(all, Scheduled{Names: []string{job.Name}, Command: append(command, job.Name)})
	}
	slices.SortFunc(all, func(a, b Scheduled) int { return strings.Compare(a.Names[0], b.Names[0]) })
	return all, errors.Join(errs...)
}

// readScript finds, outside comments, the descriptors that a script spells out and the words after autoupdate.
func readScript(text string) (descriptors, jobs []string) {
	text = regexp.MustCompile(`(?m)(^|\s)#.*`).ReplaceAllString(text, "")
	for _, call := range regexp.MustCompile(`\sautoupdate(.*)`).FindAllStringSubmatch(text, -1) {
		jobs = append(jobs, strings.FieldsFunc(call[1], func(r rune) bool { return strings.ContainsRune(" \t\r'\";", r) })...)
	}
	return regexp.MustCompile(`snapshots/[^\s"'$*]+\.dvc`).FindAllString(text, -1), jobs
}

func (j Job) paths() []string {
	paths := make([]string, len(j.Descriptors))
	for i, d := range j.Descriptors {
		paths[i] = d.Path
	}
	return paths
}

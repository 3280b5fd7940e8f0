package git

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Changed lists, sorted, the files that the working tree has added, edited or
// deleted since base, committed or not. New files that git ignores count too, as a
// build reads them, and so does every link and submodule, since git does not
// look behind those. Given paths, it looks only at and under them; those
// outside the repository are passed over. For a branch's own changes, take
// base from ForkPoint.
func (r *Repo) Changed(base *Revision, paths ...string) ([]string, error) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	var roots []string
	for _, name := range paths {
		if full := r.full(name); filepath.IsLocal(full) {
			roots = append(roots, full)
		}
	}
	if len(roots) == 0 {
		return nil, nil
	}
	// Whatever the user's settings, git is to suspect a file whose ctime has moved, and then compare its text.
	edited, err := r.run(append([]string{
		"-c", "core.trustCtime=true", "-c", "core.checkStat=default", "-c", "core.fileMode=false", "-c", "diff.autoRefreshIndex=true",
		"diff", "--name-only", "-z", "--no-renames", "--ignore-submodules", base.Hash.String(), "--",
	}, roots...)...)
	if err != nil {
		return nil, err
	}
	listed, err := r.run(append([]string{"ls-files", "-v", "-z", "--stage", "--others", "--"}, roots...)...)
	if err != nil {
		return nil, err
	}
	files, tree := records(edited), base.tree()
	for _, record := range records(listed) {
		// A record is "? PATH" for a file that git does not track, or else "TAG MODE HASH STAGE\tPATH".
		tag, rest, _ := strings.Cut(record, " ")
		_, full, _ := strings.Cut(rest, "\t")
		switch {
		case tag == "?":
			files = append(files, path.Clean(rest))
		case !strings.HasPrefix(rest, "100"): // It is no regular file.
			files = append(files, full)
		case strings.Contains("hsS", tag): // It is marked assume-unchanged or skip-worktree, so git did not look at it.
			before, _ := tree.find(full, maxLinks)
			text, err := os.ReadFile(filepath.Join(r.top, full))
			if err == nil && HashOf(text) != before.Hash {
				files = append(files, full)
			}
		}
	}
	for i, full := range files {
		files[i] = r.relative(full)
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}

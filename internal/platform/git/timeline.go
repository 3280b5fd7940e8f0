package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Arrival is a commit that a branch has pointed at, and since when.
type Arrival struct {
	Hash Hash
	Time time.Time
}

// Timeline is a branch's first-parent history, oldest first. The commits of a
// merged branch are not in it, since their work arrived with the merge.
type Timeline struct {
	Arrivals []Arrival // Their times rise strictly.
	// Shallow means that the clone lacks what came before the first.
	Shallow bool
}

// Timeline returns the history of a branch whose tip is v. A commit arrives at its commit
// time, but no sooner than a microsecond after its parent, since clocks tie and go backwards.
func (v *Revision) Timeline() (Timeline, error) {
	out, err := v.repo.run("rev-list", "--first-parent", "--timestamp", v.Hash.String(), "--")
	if err != nil {
		return Timeline{}, err
	}
	var line Timeline
	last, tomorrow := time.Unix(0, 0).UTC(), time.Now().AddDate(0, 0, 1)
	for _, record := range slices.Backward(strings.Split(strings.TrimSpace(out), "\n")) {
		stamp, hash, _ := strings.Cut(record, " ")
		seconds, _ := strconv.ParseInt(stamp, 10, 64) // One that is garbled follows its parent.
		written := time.Unix(seconds, 0).UTC()
		last = last.Add(time.Microsecond)
		// A time in the future is wrong, and would drag every later commit with it.
		if written.After(last) && written.Before(tomorrow) {
			last = written
		}
		line.Arrivals = append(line.Arrivals, Arrival{ParseHash(hash), last})
	}
	first, err := v.repo.Revision(line.Arrivals[0].Hash)
	if err != nil {
		return Timeline{}, err
	}
	line.Shallow = len(first.commit.ParentHashes) > 0
	return line, nil
}

// Touched lists, for each commit, the files in which it differs from the one before it in the list. The first has none.
func (r *Repo) Touched(ctx context.Context, commits []Arrival) (map[Hash][]string, error) {
	var pairs, stderr strings.Builder
	for i := 1; i < len(commits); i++ {
		fmt.Fprintln(&pairs, commits[i].Hash, commits[i-1].Hash)
	}
	cmd := r.command(ctx, []string{"GIT_FLUSH=0"}, "diff-tree", "--stdin", "-r", "-z", "--raw", "--no-renames")
	cmd.Stdin, cmd.Stderr = strings.NewReader(pairs.String()), &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("git diff-tree: %w: %s", err, withoutSecrets(stderr.String()))
	}
	// After each commit's hash come pairs of records: a colon with modes and hashes, and then a path.
	touched := map[Hash][]string{}
	var commit Hash
	isPath := false
	for _, record := range records(string(out)) {
		switch {
		case isPath:
			touched[commit] = append(touched[commit], r.relative(record))
			isPath = false
		case record[0] == ':':
			isPath = true
		default:
			commit = ParseHash(record)
		}
	}
	return touched, nil
}

// Contents names the text of each file, or has zero for one that is missing. It also reports whether
// any is reached through a link, and so can change in a commit that does not touch its path.
func (v *Revision) Contents(names []string) (versions []Hash, linked bool, err error) {
	tree := v.tree()
	for _, name := range names {
		entry, err := tree.find(v.repo.full(name), 0)
		if errors.Is(err, errLink) {
			linked = true
			entry, err = tree.find(v.repo.full(name), maxLinks)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, false, fmt.Errorf("%s in commit %s: %w", name, v, err)
		}
		versions = append(versions, entry.Hash)
	}
	return versions, linked, nil
}

// ParseTime reads a date or a time, which is in UTC unless it says otherwise. It returns its first and last moment.
func ParseTime(text string) (first, last time.Time, ok bool) {
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		return day, day.AddDate(0, 0, 1).Add(-time.Nanosecond), true
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if moment, err := time.Parse(layout, strings.Replace(text, " ", "T", 1)); err == nil {
			return moment, moment, true
		}
	}
	return first, last, false
}

// AsOf is Resolve that also takes a date or a time, and then finds where the main branch stood at its end.
// A tag or branch that is named like a date goes first. remote and branch are as for MainBranch.
func (r *Repo) AsOf(when, remote, branch string) (*Revision, error) {
	named, err := r.Resolve(when)
	if err == nil {
		return named, nil
	}
	_, end, isTime := ParseTime(when)
	if !isTime {
		return nil, fmt.Errorf("%w, or a date such as 2026-03-31", err)
	}
	main, err := r.MainBranch(remote, branch)
	if err != nil {
		return nil, err
	}
	line, err := main.Tip.Timeline()
	if err != nil {
		return nil, err
	}
	for _, arrival := range slices.Backward(line.Arrivals) {
		if !arrival.Time.After(end) {
			return r.certainlyAt(arrival, end)
		}
	}
	start := line.Arrivals[0].Time.Format(time.DateTime)
	if line.Shallow {
		return nil, fmt.Errorf("this shallow clone has %s only from %s UTC; run 'git fetch --unshallow'", main.Name, start)
	}
	return nil, fmt.Errorf("%s begins at %s UTC, which is after %s; give a later date", main.Name, start, when)
}

// certainlyAt returns the last commit from before a moment, unless it may not have been merged by then.
func (r *Repo) certainlyAt(last Arrival, moment time.Time) (*Revision, error) {
	v, err := r.Revision(last.Hash)
	if err == nil && v.WasFastForwarded() && moment.Before(time.Now()) {
		return nil, fmt.Errorf("commit %s was held for review at %s UTC, and merged by a fast-forward, of which git keeps no time; "+
			"in place of the date give %[1]s for that release, or %[1]s~1 for the one before", v, last.Time.Format(time.DateTime))
	}
	return v, err
}

const waitingSince = "Etl-Waiting-Since: "

// WaitingLine goes in the message of a commit that is about to be made, and that will wait on a branch for its merge.
func WaitingLine() string { return waitingSince + time.Now().UTC().Format(time.RFC3339) }

// WasFastForwarded reports whether a commit of a Timeline still has the time at which it began to wait.
// A squash or a rebase may keep the message, but gives it the time of the merge.
func (v *Revision) WasFastForwarded() bool {
	const timeToCommit = 10 * time.Second
	_, rest, _ := strings.Cut(v.Message(), "\n"+waitingSince)
	text, _, _ := strings.Cut(rest, "\n")
	since, err := time.Parse(time.RFC3339, text)
	return err == nil && v.commit.Committer.When.Sub(since).Abs() < timeToCommit
}

package update

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/etl/etl/internal/platform/git"
)

// verdict is why a release is on a review branch.
type verdict string

const (
	suspect  verdict = "held"
	broken   verdict = "broken" // it does not build
	rejected verdict = "rejected"
)

// stamp ends the message of each commit that etl puts on a review branch. With it the branch
// holds all there is to know about a review, so any clone can go on with one, and none needs a forge.
type stamp struct {
	verdict verdict
	release string // names the data
	// files names all that the branch changes, if etl wrote all of that. So it shows
	// a person's edit even where they have amended etl's own commit.
	files string
}

// mixedFiles is a stamp's files where some are a person's.
const mixedFiles = "mixed"

func (s stamp) String() string {
	return fmt.Sprintf("%s\nEtl-Review: 1 %s %s %s", git.WaitingLine(), s.verdict, s.release, s.files)
}

// newestStamp returns the first stamp of these commits, or the zero one.
func newestStamp(commits []*git.Revision) (stamp, error) {
	pattern := regexp.MustCompile(`(?m)^Etl-Review: (\d+) (\w+) (\w+) (\w+)`)
	for _, commit := range commits {
		found := pattern.FindAllStringSubmatch(commit.Message(), -1)
		if found == nil {
			continue
		}
		last := found[len(found)-1]
		if last[1] != "1" {
			return stamp{}, fmt.Errorf("commit %s was held by a newer etl; upgrade this one", commit)
		}
		return stamp{verdict(last[2]), last[3], last[4]}, nil
	}
	return stamp{}, nil
}

// fingerprint names a set of files by what each holds.
func fingerprint[T any](contents map[string]T) string {
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		fmt.Fprintf(sum, "%q %v\n", name, contents[name])
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:10])
}

// ReviewBranch is where a job's held release goes. What git allows in no branch's name is written as in a URL.
func ReviewBranch(job string) string {
	if git.CheckBranchName("etl/"+job) == nil {
		return "etl/" + job
	}
	return "etl/" + strings.NewReplacer(".", "%2E", "-", "%2D", "~", "%7E").Replace(url.QueryEscape(job))
}

// reviewBranch is a job's review branch, beside the main one. Its Tip is nil if there is none.
type reviewBranch struct {
	git.Branch
	// stamp is that of the release which waits here. It is zero if none does, as after a merge.
	stamp
	base    *git.Revision       // where it left the main branch
	changes map[string]git.Hash // the files that it has changed since
	// hasWork means that a person has put something here that the main branch lacks.
	hasWork bool
}

// fetchReviewBranch costs nothing for a job that has no such branch. The caller holds the lock.
func (u *updater) fetchReviewBranch(ctx context.Context, main *target, job string) (b reviewBranch, err error) {
	b.Name = ReviewBranch(job)
	if !main.Beside(b.Name) {
		return b, nil
	}
	if err := u.remote.Unshallow(ctx, main.Name); err != nil {
		return b, err
	}
	name := b.Name
	if b.Branch, err = u.remote.Fetch(ctx, name); err != nil {
		// Another run may have replaced or deleted the branch in the middle of that fetch.
		b.Branch, err = u.remote.Fetch(ctx, name)
	}
	if err != nil || b.Tip == nil {
		return b, err
	}
	if b.base, err = u.repo.MergeBase(b.Tip, main.Tip); err != nil {
		return b, fmt.Errorf("%s/%s shares no history with %s; rename or delete it", u.remote.Name, b.Name, main.Name)
	}
	if b.changes, err = b.Tip.Differences(b.base); err != nil {
		return b, err
	}
	const mostCommits = 1000
	commits, err := b.Tip.Ancestors(main.Tip, mostCommits)
	if err != nil {
		return b, err
	}
	if b.stamp, err = newestStamp(commits); err != nil {
		return b, err
	}
	// Files are compared, and not commits, because a squash or a rebase gives the main branch other commits.
	isEdited := fingerprint(b.changes) != b.files
	isMerged := len(commits) == 0 || len(b.changes) > 0
	for name, version := range b.changes {
		onMain, err := main.Tip.Version(name)
		if err == nil && onMain == version {
			continue
		}
		isMerged = false
		b.hasWork = b.hasWork || isEdited && !u.differsInPinAlone(b.Tip, main.Tip, name)
	}
	if isMerged {
		b.stamp = stamp{}
	}
	return b, nil
}

// differsInPinAlone reports whether a file is a descriptor that has the same text in both commits.
func (u *updater) differsInPinAlone(a, b *git.Revision, name string) bool {
	inA, _ := u.descriptorAt(a, name) // Any other file does not parse, and so is nil.
	inB, _ := u.descriptorAt(b, name)
	return sameText(inA, inB)
}

// remove deletes the branch. If it has a person's work, that is first kept under the name keptAs.
func (u *updater) remove(ctx context.Context, main *target, b reviewBranch) error {
	if b.hasWork && !main.Beside(b.keptAs()) {
		if err := u.remote.Copy(ctx, b.Branch, b.keptAs()); err != nil {
			return err
		}
	}
	return u.remote.Delete(ctx, b.Branch)
}

func (b reviewBranch) keptAs() string {
	return "etl-kept/" + strings.TrimPrefix(b.Name, "etl/") + "-" + b.Tip.String()
}

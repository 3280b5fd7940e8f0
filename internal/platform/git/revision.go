package git

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"
)

// Revision is a commit.
type Revision struct {
	Hash   Hash
	repo   *Repo
	commit *object.Commit
}

// String abbreviates the hash.
func (v *Revision) String() string { return v.Hash.String()[:10] }

// Revision reads the commit that hash names, or that it is a tag of.
func (r *Repo) Revision(hash Hash) (*Revision, error) {
	found, err := object.GetObject(r.objects, hash)
	switch found := found.(type) {
	case *object.Tag:
		return r.Revision(found.Target)
	case *object.Commit:
		return &Revision{hash, r, found}, nil
	}
	return nil, fmt.Errorf("reading commit %s: %w", hash, cmp.Or(err, plumbing.ErrInvalidType))
}

// ref returns the commit that a ref such as HEAD or refs/heads/main points at, or zero if there is none.
func (r *Repo) ref(name string) Hash {
	ref, err := storer.ResolveReference(r.refs, plumbing.ReferenceName(name))
	if err != nil {
		return Hash{}
	}
	return ref.Hash()
}

// Branch returns the branch that is checked out, or "" if HEAD is detached.
func (r *Repo) Branch() string {
	head, err := r.refs.Reference(plumbing.HEAD)
	if err != nil || !head.Target().IsBranch() {
		return ""
	}
	return strings.TrimPrefix(head.Target().String(), "refs/heads/")
}

// Resolve finds a commit by any name that git knows, such as a branch, a tag, HEAD~2 or the start of a hash.
func (r *Repo) Resolve(name string) (*Revision, error) {
	out, err := r.run("rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}")
	hash := strings.TrimSpace(out)
	if err != nil || !plumbing.IsHash(hash) {
		return nil, fmt.Errorf("this checkout has no revision %q; give a branch, tag or commit, after 'git fetch' if it is new", name)
	}
	return r.Revision(ParseHash(hash))
}

// MainBranch names the remote's main branch as last fetched, such as
// origin/main, for Resolve. It is branch, unless that is empty. A checkout
// without the remote gets its own main branch. Nothing is contacted.
func (r *Repo) MainBranch(remote, branch string) (string, error) {
	candidates := []string{remote + "/" + branch, branch}
	if branch == "" {
		candidates = []string{remote + "/main", remote + "/master", "main", "master"}
		if head, err := r.refs.Reference(plumbing.NewRemoteHEADReferenceName(remote)); err == nil {
			candidates = slices.Insert(candidates, 0, head.Target().Short())
		}
	}
	for _, name := range candidates {
		if !r.ref("refs/remotes/"+name).IsZero() || !r.ref("refs/heads/"+name).IsZero() {
			return name, nil
		}
	}
	tried := strings.Join(candidates, ", ")
	return "", fmt.Errorf("this checkout has none of %s; run 'git fetch %s', or set git.branch in etl.yml", tried, remote)
}

// ErrUnrelated means that two revisions share no history, as far as the checkout has it.
var ErrUnrelated = errors.New("no common history (in a shallow clone, run 'git fetch --unshallow')")

// MergeBase returns the newest commit that both revisions descend from. It
// reads only the commits since then, where go-git's reads all of history.
func (r *Repo) MergeBase(a, b *Revision) (*Revision, error) {
	const fromA, fromB = 1, 2
	reached := map[Hash]int{a.Hash: fromA}
	reached[b.Hash] |= fromB
	var found []*Revision
	// A base's ancestors are common too, but stale. They are followed until
	// nothing else is left, since dates alone cannot order commits of one second.
	const stale = 4
	queue := []*Revision{a, b}
	for slices.ContainsFunc(queue, func(v *Revision) bool { return reached[v.Hash]&stale == 0 }) {
		slices.SortStableFunc(queue, func(x, y *Revision) int { return y.commit.Committer.When.Compare(x.commit.Committer.When) })
		v := queue[0]
		queue = queue[1:]
		marks := reached[v.Hash]
		if marks == fromA|fromB {
			found = append(found, v)
			marks |= stale
		}
		parents, err := v.parents()
		if err != nil {
			return nil, err
		}
		for _, parent := range parents {
			if reached[parent.Hash]&marks != marks {
				reached[parent.Hash] |= marks
				queue = append(queue, parent)
			}
		}
	}
	for _, v := range found {
		if reached[v.Hash]&stale == 0 {
			return v, nil
		}
	}
	return nil, fmt.Errorf("%s and %s have %w", a, b, ErrUnrelated)
}

// parents leaves out those that a shallow clone lacks.
func (v *Revision) parents() ([]*Revision, error) {
	var parents []*Revision
	for _, hash := range v.commit.ParentHashes {
		parent, err := v.repo.Revision(hash)
		if err == nil {
			parents = append(parents, parent)
		} else if !errors.Is(err, plumbing.ErrObjectNotFound) {
			return nil, err
		}
	}
	return parents, nil
}

// ForkPoint returns the last commit of v's history that HEAD includes: what
// the checkout's own work started from.
func (r *Repo) ForkPoint(v *Revision) (*Revision, error) {
	head, err := r.Revision(r.ref("HEAD"))
	if err != nil {
		return nil, fmt.Errorf("%s has no commit yet; commit and push it with git first", r.top)
	}
	base, unrelated := r.MergeBase(head, v)
	if !errors.Is(unrelated, ErrUnrelated) {
		return base, unrelated
	}
	// A shallow clone can lack the commits in between. Its oldest commit
	// came from the remote, so it stands in for the fork point.
	for {
		parents, err := head.parents()
		switch {
		case err != nil:
			return nil, err
		case len(parents) > 0:
			head = parents[0]
		case exists(r.commonDir + "/shallow"):
			return head, nil
		default:
			return nil, unrelated
		}
	}
}

// Includes reports whether v is other, or descends from it.
func (v *Revision) Includes(other *Revision) bool {
	base, err := v.repo.MergeBase(v, other)
	return err == nil && base.Hash == other.Hash
}

package git

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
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

// Revision reads the commit that hash names.
func (r *Repo) Revision(hash Hash) (*Revision, error) {
	commit, err := object.GetCommit(r.objects, hash)
	if err != nil {
		return nil, fmt.Errorf("reading commit %s: %w", hash, err)
	}
	return &Revision{hash, r, commit}, nil
}

// ref returns the commit that a ref such as HEAD or refs/heads/main points at, or zero if there is none.
func (r *Repo) ref(name string) Hash {
	ref, err := storer.ResolveReference(r.objects, plumbing.ReferenceName(name))
	if err != nil {
		return Hash{}
	}
	return ref.Hash()
}

// Branch returns the branch that is checked out, or "" if HEAD is detached.
func (r *Repo) Branch() string {
	head, err := r.objects.Reference(plumbing.HEAD)
	if err != nil || !head.Target().IsBranch() {
		return ""
	}
	return strings.TrimPrefix(head.Target().String(), "refs/heads/")
}

// Resolve finds a commit by any name that git knows, such as a branch, a tag, HEAD~2 or the start of a hash.
func (r *Repo) Resolve(name string) (*Revision, error) {
	v, err := r.revisionFrom("rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}")
	if err != nil {
		return nil, fmt.Errorf("this checkout has no revision %q; give a branch, tag or commit, after 'git fetch' if it is new", name)
	}
	return v, nil
}

// MainBranch returns the remote's main branch as last fetched, with a name such
// as origin/main. It is branch, unless that is empty. A checkout without the
// remote gets its own main branch. Nothing is contacted.
func (r *Repo) MainBranch(remote, branch string) (Branch, error) {
	candidates := []string{remote + "/" + branch, branch}
	if branch == "" {
		candidates = []string{remote + "/main", remote + "/master", "main", "master"}
		if head, err := r.objects.Reference(plumbing.NewRemoteHEADReferenceName(remote)); err == nil {
			candidates = slices.Insert(candidates, 0, head.Target().Short())
		}
	}
	for _, name := range candidates {
		if hash := cmp.Or(r.ref("refs/remotes/"+name), r.ref("refs/heads/"+name)); !hash.IsZero() {
			tip, err := r.Revision(hash)
			return Branch{Name: name, Tip: tip}, err
		}
	}
	tried := strings.Join(candidates, ", ")
	return Branch{}, fmt.Errorf("this checkout has none of %s; run 'git fetch %s', or set git.branch in etl.yml", tried, remote)
}

// MergeBase returns the newest commit that both revisions descend from.
func (r *Repo) MergeBase(a, b *Revision) (*Revision, error) {
	// These are the usual cases, and need no process.
	if a.Hash == b.Hash || slices.Contains(a.commit.ParentHashes, b.Hash) {
		return b, nil
	}
	return r.revisionFrom("merge-base", a.Hash.String(), b.Hash.String())
}

// revisionFrom reads the commit that a git command prints.
func (r *Repo) revisionFrom(args ...string) (*Revision, error) {
	out, err := r.run(args...)
	if err != nil {
		return nil, err
	}
	return r.Revision(ParseHash(strings.TrimSpace(out)))
}

// ForkPoint returns the last commit of v's history that HEAD includes: what
// the checkout's own work started from.
func (r *Repo) ForkPoint(v *Revision) (*Revision, error) {
	head, err := r.Revision(r.ref("HEAD"))
	if err != nil {
		return nil, fmt.Errorf("%s has no commit yet; commit and push it with git first", r.top)
	}
	base, err := r.MergeBase(head, v)
	switch {
	case !errors.Is(err, errNoAnswer):
		return base, err
	case r.isShallow():
		// A shallow clone can lack the commits in between. Its oldest commit
		// came from the remote, so it stands in for the fork point.
		return r.revisionFrom("rev-list", "--first-parent", "--max-parents=0", head.Hash.String(), "--")
	}
	return nil, fmt.Errorf("%s and %s have no common history", head, v)
}

func (r *Repo) isShallow() bool { return exists(filepath.Join(r.commonDir, "shallow")) }

// Includes reports whether v is other, or descends from it.
func (v *Revision) Includes(other *Revision) bool {
	base, err := v.repo.MergeBase(v, other)
	return err == nil && base.Hash == other.Hash
}

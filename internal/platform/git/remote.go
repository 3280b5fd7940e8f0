package git

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

// exchangeTimeout bounds one fetch or push, so that a silent server cannot hold up a job for ever.
const exchangeTimeout = 15 * time.Minute

// ErrBusy means that a push met another one.
var ErrBusy = errors.New("the branch is being moved by someone else")

// ErrEmptyRemote means that nothing has been pushed to a remote yet.
var ErrEmptyRemote = errors.New("it is empty")

// ErrNoRemote means that the checkout has no remote of that name.
var ErrNoRemote = errors.New("the repository has no remote")

// Remote is a remote of the checkout.
type Remote struct {
	Name string
	repo *Repo
	env  []string // what git needs to reach it
	tips sync.Map // the set of commits that Fetch found there or Push put there
}

// Remote reads a remote's settings, and contacts nothing.
func (r *Repo) Remote(name string) (*Remote, error) {
	config, err := r.config()
	if err != nil {
		return nil, err
	}
	if config["remote."+name+".url"] == "" {
		return nil, fmt.Errorf("%w %q; run 'git remote add %[2]s URL' and push to it, or set git.remote in etl.yml", ErrNoRemote, name)
	}
	env, err := r.credentials(name, config)
	if err != nil {
		return nil, fmt.Errorf("remote %s: %w", name, err)
	}
	return &Remote{Name: name, repo: r, env: env}, nil
}

// exchange runs a git command that contacts the remote.
func (m *Remote) exchange(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, exchangeTimeout)
	defer cancel()
	out, err := m.repo.runWith(ctx, m.env, args...)
	return out, withRemedy(err)
}

// CheckBranchName refuses what git would.
func CheckBranchName(name string) error {
	if name == "HEAD" || plumbing.NewBranchReferenceName(name).Validate() != nil {
		return fmt.Errorf("%q cannot be a branch's name", name)
	}
	return nil
}

// Branch is a branch as the remote had it a moment ago.
type Branch struct {
	Name string
	Tip  *Revision // nil if there is no such branch
	// beside holds every branch that the remote had at that moment, by its ref.
	beside map[string]Hash
}

// Beside reports whether the remote also had a branch of that name when b was fetched.
func (b Branch) Beside(name string) bool { return !b.beside["refs/heads/"+name].IsZero() }

// Fetch gets a branch, or the remote's default one for "". It needs no lock.
func (m *Remote) Fetch(ctx context.Context, branch string) (Branch, error) {
	name, tips, err := m.lookUp(ctx, branch)
	b := Branch{Name: name, beside: tips}
	tip := tips["refs/heads/"+name]
	if err == nil && !tip.IsZero() {
		b.Tip, err = m.download(ctx, name, tip)
	}
	if err != nil {
		return b, fmt.Errorf("cannot fetch from %s: %w", m.Name, err)
	}
	return b, nil
}

// IsLastSeen reports whether no later fetch or push, by any process in this repository, has found b elsewhere.
func (m *Remote) IsLastSeen(b Branch) bool { return m.repo.ref(m.trackingRef(b.Name)) == b.Tip.Hash }

// lookUp asks the remote for a branch's name, and for the tips of all branches.
func (m *Remote) lookUp(ctx context.Context, branch string) (name string, tips map[string]Hash, err error) {
	out, err := m.exchange(ctx, "ls-remote", "--symref", "--", m.Name, "HEAD", "refs/heads/*")
	if err != nil {
		return "", nil, err
	}
	if out == "" {
		return "", nil, fmt.Errorf("%w; run 'git push -u %s HEAD' first", ErrEmptyRemote, m.Name)
	}
	tips = map[string]Hash{}
	// The HEAD of a new bare repository often names a branch that nobody pushed.
	defaults := []string{"main", "master"}
	for line := range strings.Lines(out) {
		value, ref, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if target, ok := strings.CutPrefix(value, "ref: refs/heads/"); ok && ref == "HEAD" {
			defaults = append([]string{target}, defaults...)
		} else {
			tips[ref] = ParseHash(value)
		}
	}
	if branch != "" {
		return branch, tips, CheckBranchName(branch)
	}
	for _, name := range defaults {
		if _, found := tips["refs/heads/"+name]; found {
			return name, tips, CheckBranchName(name)
		}
	}
	return "", nil, errors.New("it has no default branch; set git.branch in etl.yml")
}

// download gets a branch's commits up to tip, unless the checkout has them.
func (m *Remote) download(ctx context.Context, branch string, tip Hash) (*Revision, error) {
	// Only a ref proves that a commit is here in full, since a killed fetch can leave part of one.
	if m.repo.ref(m.trackingRef(branch)) != tip {
		// Without a filter, a blobless clone gets the new files now and not in one exchange each.
		if err := m.fetch(ctx, branch, "--no-filter"); err != nil {
			return nil, err
		}
	}
	v, err := m.repo.Revision(tip)
	if err == nil {
		m.track(branch, tip)
	}
	return v, err
}

func (m *Remote) trackingRef(branch string) string { return "refs/remotes/" + m.Name + "/" + branch }

// track notes that the remote's branch is at tip.
func (m *Remote) track(branch string, tip Hash) {
	m.tips.Store(tip, true)
	if ref := m.trackingRef(branch); m.repo.ref(ref) != tip {
		// A current origin/main only saves the next fetch some work, so this may fail.
		_, _ = m.repo.run("update-ref", "-m", "etl", ref, tip.String())
	}
}

// Address is the URL that pushes go to. It may hold a password.
func (m *Remote) Address() (string, error) {
	out, err := m.repo.run("remote", "get-url", "--push", "--", m.Name)
	return strings.TrimSpace(out), err
}

// Unshallow gives a shallow clone the whole history of a branch. The caller holds the lock.
func (m *Remote) Unshallow(ctx context.Context, branch string) error {
	if !m.repo.isShallow() {
		return nil
	}
	if err := m.fetch(ctx, branch, "--unshallow"); err != nil {
		return fmt.Errorf("cannot fetch the history of %s from %s: %w", branch, m.Name, err)
	}
	return nil
}

// fetch writes no ref, so no lock on one can stop it.
func (m *Remote) fetch(ctx context.Context, branch, option string) error {
	_, err := m.exchange(ctx, "fetch", "--quiet", "--refmap=", "--no-write-fetch-head", "--no-tags", "--no-prune",
		option, "--no-recurse-submodules", "--no-auto-gc", "--", m.Name, "refs/heads/"+branch)
	return err
}

package git

import (
	"context"
	"fmt"
)

// Push moves a branch from where Fetch found it to commit, which must descend
// from there, have a fetched tip as its parent, and change only allowed files.
// The remote refuses if the branch has moved since.
func (m *Remote) Push(ctx context.Context, b Branch, commit *Revision, allowed []string) error {
	if b.Tip != nil && !commit.Includes(b.Tip) {
		return fmt.Errorf("nothing was pushed, because %s would drop commits from %s", commit, b.Name)
	}
	return m.Replace(ctx, b, commit, allowed)
}

// Replace is Push for a commit that may drop those that Fetch found on the branch.
func (m *Remote) Replace(ctx context.Context, b Branch, commit *Revision, allowed []string) error {
	if err := commit.audit(allowed); err != nil {
		return err
	}
	if _, fetched := m.tips.Load(commit.commit.ParentHashes[0]); !fetched {
		return fmt.Errorf("nothing was pushed, because %s would take unpushed commits with it", commit)
	}
	return m.move(ctx, b, commit)
}

// Copy makes a new branch at the tip that Fetch found for b.
func (m *Remote) Copy(ctx context.Context, b Branch, name string) error {
	return m.move(ctx, Branch{Name: name}, b.Tip)
}

// Delete removes a branch, unless it has moved since Fetch found it.
func (m *Remote) Delete(ctx context.Context, b Branch) error { return m.move(ctx, b, nil) }

// move points a branch at commit, or deletes it for nil.
func (m *Remote) move(ctx context.Context, b Branch, commit *Revision) error {
	var expected, source string // To git, an empty name means no branch.
	if b.Tip != nil {
		expected = b.Tip.Hash.String()
	}
	if commit != nil {
		source = commit.Hash.String()
	}
	// The lease is stricter than a plain push, which would bring back commits that someone has just removed from the branch.
	ref := "refs/heads/" + b.Name
	_, err := m.exchange(ctx, "push", "--quiet", "--force-with-lease="+ref+":"+expected, "--no-thin", "--no-verify",
		"--no-follow-tags", "--no-signed", "--recurse-submodules=no", "--", m.Name, source+":"+ref)
	if mentions(err, "(stale info)", "cannot lock ref") {
		err = fmt.Errorf("%w: %w", ErrBusy, err)
	}
	if err != nil {
		return fmt.Errorf("cannot push to %s: %w", m.Name, err)
	}
	if commit != nil {
		m.track(b.Name, commit.Hash)
	}
	return nil
}

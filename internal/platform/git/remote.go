package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
	"github.com/go-git/go-git/v5/plumbing/transport"
)

// patience bounds one exchange, so that a silent server cannot hold the lock for ever.
const patience = 15 * time.Minute

// Remote is a remote of the checkout.
type Remote struct {
	Name        string
	repo        *Repo
	fetch, push server
}

// Remote reads a remote's settings, and contacts nothing.
func (r *Repo) Remote(name string) (*Remote, error) {
	urls := r.config.all("remote." + name + ".url")
	if len(urls) == 0 {
		return nil, fmt.Errorf("the repository has no remote %q; run 'git remote add %[1]s URL' and push to it, or set git.remote in etl.yml", name)
	}
	fetchURL, _ := r.config.rewrite(urls[0], "insteadof")
	pushURL, rewritten := r.config.rewrite(urls[0], "pushinsteadof")
	if own := r.config.get("remote." + name + ".pushurl"); own != "" || !rewritten {
		pushURL, _ = r.config.rewrite(cmp.Or(own, urls[0]), "insteadof")
	}
	m := &Remote{Name: name, repo: r}
	var err error
	if m.fetch, err = r.server(fetchURL); err == nil {
		if m.push = m.fetch; pushURL != fetchURL {
			m.push, err = r.server(pushURL)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("remote %s: %w", name, err)
	}
	return m, nil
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
}

// Fetch gets a branch, or the remote's default one for "".
func (m *Remote) Fetch(ctx context.Context, branch string) (Branch, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	b, err := m.fetchBranch(ctx, branch)
	if errors.Is(err, transport.ErrEmptyRemoteRepository) {
		err = fmt.Errorf("it is empty; run 'git push -u %s HEAD' first", m.Name)
	}
	if err != nil {
		return b, fmt.Errorf("cannot fetch from %s (%s): %w", m.Name, m.fetch, err)
	}
	return b, nil
}

func (m *Remote) fetchBranch(ctx context.Context, branch string) (b Branch, err error) {
	session, refs, err := m.fetch.open(ctx, transport.UploadPackServiceName)
	if err != nil {
		return b, err
	}
	defer func() { err = session.close(err) }()
	if refs.IsEmpty() {
		return b, transport.ErrEmptyRemoteRepository
	}
	if b.Name = cmp.Or(branch, defaultBranch(refs)); b.Name == "" {
		return b, errors.New("it has no default branch; set git.branch in etl.yml")
	}
	if err := CheckBranchName(b.Name); err != nil {
		return b, err
	}
	tip, found := refs.References["refs/heads/"+b.Name]
	if !found {
		return b, nil
	}
	if have := m.have(b.Name, refs); !slices.Contains(have, tip) {
		if err := m.download(ctx, session, refs, tip, have); err != nil {
			return b, err
		}
	}
	if b.Tip, err = m.repo.Revision(tip); err == nil {
		m.track(b.Name, tip)
	}
	return b, err
}

func defaultBranch(refs *packp.AdvRefs) string {
	for _, symref := range refs.Capabilities.Get(capability.SymRef) {
		if name, ok := strings.CutPrefix(symref, "HEAD:refs/heads/"); ok {
			return name
		}
	}
	// The HEAD of a new bare repository often names a branch that nobody pushed.
	for _, name := range []string{"main", "master"} {
		if _, ok := refs.References["refs/heads/"+name]; ok {
			return name
		}
	}
	return ""
}

func (m *Remote) tracking(branch string) string { return "refs/remotes/" + m.Name + "/" + branch }

// track keeps origin/main current. That only saves the next fetch some work, so it may fail.
func (m *Remote) track(branch string, tip Hash) {
	if old, _ := m.repo.ref(m.tracking(branch)); old != tip {
		_ = m.repo.moveRef(m.tracking(branch), tip, func(Hash) bool { return true })
	}
}

// have lists commits that the checkout holds in full and the remote may know.
func (m *Remote) have(branch string, refs *packp.AdvRefs) []Hash {
	have := map[Hash]bool{}
	for _, name := range []string{m.tracking(branch), m.tracking(defaultBranch(refs)), "HEAD"} {
		v, err := m.repo.Resolve(name)
		for depth := 0; err == nil && depth < 32 && !have[v.Hash]; depth++ {
			have[v.Hash] = true
			if v.Hash == refs.References["refs/heads/"+branch] {
				return []Hash{v.Hash}
			}
			if len(v.commit.ParentHashes) > 0 {
				v, err = m.repo.Revision(v.commit.ParentHashes[0])
			}
		}
	}
	return slices.Collect(maps.Keys(have))
}

func (m *Remote) download(ctx context.Context, session session, refs *packp.AdvRefs, tip Hash, have []Hash) (err error) {
	request := packp.NewUploadPackRequest()
	request.Wants, request.Haves = []Hash{tip}, have
	if request.Shallows, err = m.repo.refs.Shallow(); err != nil {
		return err
	}
	ask(request.Capabilities, refs, capability.OFSDelta, capability.Sideband64k, capability.NoProgress, capability.Shallow)
	response, err := session.UploadPack(ctx, request)
	if err != nil {
		return err
	}
	defer response.Close()
	return m.repo.objects.putPack(demultiplex(request.Capabilities, response, nil))
}

func ask(request *capability.List, refs *packp.AdvRefs, wanted ...capability.Capability) {
	for _, c := range wanted {
		if refs.Capabilities.Supports(c) {
			_ = request.Set(c) // none of them takes a value
		}
	}
}

// demultiplex separates data from what the server says beside it.
func demultiplex(agreed *capability.List, r io.Reader, remarks sideband.Progress) io.Reader {
	if !agreed.Supports(capability.Sideband64k) {
		return r
	}
	d := sideband.NewDemuxer(sideband.Sideband64k, r)
	d.Progress = remarks
	return d
}

// Push moves a branch from where Fetch found it to commit, which must descend
// from there, have a parent that the remote holds, and change only allowed
// files. The remote refuses if the branch has moved since.
func (m *Remote) Push(ctx context.Context, b Branch, commit *Revision, allowed []string) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	command := &packp.Command{Name: plumbing.NewBranchReferenceName(b.Name), New: commit.Hash}
	if b.Tip != nil {
		if command.Old = b.Tip.Hash; !commit.Includes(b.Tip) {
			return fmt.Errorf("nothing was pushed, because %s would drop commits from %s", commit, b.Name)
		}
	}
	added, err := commit.audit(ctx, allowed)
	if err != nil {
		return err
	}
	var pack bytes.Buffer
	if _, err := packfile.NewEncoder(&pack, m.repo.objects, false).Encode(added, 0); err != nil {
		return err
	}
	if err := m.send(ctx, command, &pack); err != nil {
		return fmt.Errorf("cannot push to %s (%s): %w", m.Name, m.push, err)
	}
	m.track(b.Name, commit.Hash)
	return nil
}

// ErrBusy means that a push met another one.
var ErrBusy = errors.New("the branch is being moved by someone else")

func (m *Remote) send(ctx context.Context, command *packp.Command, pack io.Reader) (err error) {
	session, refs, err := m.push.open(ctx, transport.ReceivePackServiceName)
	if err != nil {
		return err
	}
	defer func() { err = session.close(err) }()
	if refs.References[command.Name.String()] != command.Old {
		return ErrBusy
	}
	var remarks strings.Builder
	request := packp.NewReferenceUpdateRequest()
	request.Commands, request.Packfile, request.Progress = []*packp.Command{command}, io.NopCloser(pack), &remarks
	ask(request.Capabilities, refs, capability.ReportStatus, capability.Sideband64k)
	report, err := session.ReceivePack(ctx, request)
	if err == nil && (report == nil || len(report.CommandStatuses) == 0) {
		err = errors.New("the server did not confirm the push")
	}
	if err == nil {
		return nil
	}
	if said := strings.TrimSpace(remarks.String()); said != "" {
		err = fmt.Errorf("%w\n  remote: %s", err, strings.ReplaceAll(said, "\n", "\n  remote: "))
	}
	if strings.Contains(err.Error(), "cannot lock ref") {
		return fmt.Errorf("%w: %w", ErrBusy, err)
	}
	return err
}

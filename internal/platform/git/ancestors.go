package git

import (
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// Message is the commit's message, without the last line break.
func (v *Revision) Message() string { return strings.TrimSpace(v.commit.Message) }

// Ancestors lists v and the commits before it, newest first, up to limit of them. It leaves out those
// that except includes, unless that is nil, and those that touch none of paths, if any are given.
func (v *Revision) Ancestors(except *Revision, limit int, paths ...string) ([]*Revision, error) {
	args := []string{"rev-list", "--max-count=" + strconv.Itoa(limit), v.Hash.String()}
	if except != nil {
		args = append(args, "^"+except.Hash.String())
	}
	args = append(args, "--")
	for _, name := range paths {
		args = append(args, v.repo.full(name))
	}
	out, err := v.repo.run(args...)
	if err != nil {
		return nil, err
	}
	var found []*Revision
	for hash := range strings.FieldsSeq(out) {
		ancestor, err := v.repo.Revision(ParseHash(hash))
		if err != nil {
			return nil, err
		}
		found = append(found, ancestor)
	}
	return found, nil
}

// Differences gives v's version of each file that other has in another way. That of a file which v lacks is zero.
func (v *Revision) Differences(other *Revision) (map[string]Hash, error) {
	changes := map[string]filemode.FileMode{}
	if err := v.repo.diffTrees(".", other.commit.TreeHash, v.commit.TreeHash, changes); err != nil {
		return nil, err
	}
	tree := v.tree()
	versions := map[string]Hash{}
	for full := range changes {
		entry, _ := tree.find(full, 0) // A file that is missing has the zero entry.
		versions[v.repo.relative(full)] = entry.Hash
	}
	return versions, nil
}

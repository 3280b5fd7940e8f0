package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/storage/filesystem"
)

// objects is the object database, made safe for concurrent use.
type objects struct {
	*filesystem.Storage
	repo *Repo

	mu sync.Mutex
	// These lead to and from one 'git cat-file --batch', once it is needed. It ends when etl does.
	questions io.WriteCloser
	answers   *bufio.Reader
}

// EncodedObject returns an object that is wholly in memory, since go-git's lazy ones share open files.
func (o *objects) EncodedObject(kind plumbing.ObjectType, hash Hash) (plumbing.EncodedObject, error) {
	data, err := o.read(kind, hash)
	return loaded{inMemory(kind, data), hash}, err
}

// read asks git for what go-git cannot find: objects that are borrowed (clone --reference),
// left on the remote (clone --filter), or in a pack that is new or that 'git maintenance' made.
func (o *objects) read(kind plumbing.ObjectType, hash Hash) ([]byte, error) {
	if hash.IsZero() {
		return nil, plumbing.ErrObjectNotFound
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if found, err := o.Storage.EncodedObject(kind, hash); err == nil {
		r, err := found.Reader()
		if err != nil {
			return nil, err
		}
		defer r.Close()
		return io.ReadAll(r)
	}
	if o.questions == nil {
		if err := o.startGit(); err != nil {
			return nil, err
		}
	}
	fmt.Fprintln(o.questions, hash) // If git has gone, the answer fails too.
	var size int
	if _, err := fmt.Fscanf(o.answers, kind.String()+" %d\n", &size); err != nil {
		o.questions.Close()
		o.questions = nil
		return nil, fmt.Errorf("this clone lacks git object %s, and 'git cat-file %s %[1]s' could not get it", hash, kind)
	}
	data := make([]byte, size+1) // A newline follows each object.
	_, err := io.ReadFull(o.answers, data)
	return data[:size], err
}

func (o *objects) startGit() error {
	cmd := o.repo.command(context.Background(), nil, "cat-file", "--batch=%(objecttype) %(objectsize)")
	questions, inErr := cmd.StdinPipe()
	answers, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }()
	o.questions, o.answers = questions, bufio.NewReader(answers)
	return nil
}

// loaded saves hashing an object again.
type loaded struct {
	*plumbing.MemoryObject
	hash Hash
}

func (l loaded) Hash() Hash { return l.hash }

func inMemory(kind plumbing.ObjectType, data []byte) *plumbing.MemoryObject {
	object := &plumbing.MemoryObject{}
	object.SetType(kind)
	_, _ = object.Write(data) // cannot fail
	return object
}

func (o *objects) put(encode func(plumbing.EncodedObject) error) (Hash, error) {
	object := &plumbing.MemoryObject{}
	if err := encode(object); err != nil {
		return Hash{}, err
	}
	return o.SetEncodedObject(object)
}

// HashOf names a version of a file.
func HashOf(text []byte) Hash { return plumbing.ComputeHash(plumbing.BlobObject, text) }

// Text returns a version of a file.
func (r *Repo) Text(version Hash) ([]byte, error) {
	return r.objects.read(plumbing.BlobObject, version)
}

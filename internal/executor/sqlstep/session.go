package sqlstep

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/executor/sqlstep/sqltext"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/platform/textfile"
	"github.com/etl/etl/internal/platform/yamlfile"
)

// session is one step, or one query, on a worker.
type session struct {
	*worker
	resources
	executor   *Executor // nil for a query, which is not confined
	files      build.Files
	task       build.Task
	spec       *meta.Spec
	answers    map[string]string // to the queries of its parameters, once the tables are written
	scratch    string
	stage      string
	inputBytes int64

	tables    map[string]*table // by lineage.TableKey, as the statements so far have left them
	oneThread []dataset.OneThread
	// collates means that the SQL has COLLATE, under which texts that differ can tie in any sort or comparison.
	collates bool

	scope           []*source
	standIns        []Input                      // in a test, what takes the place of real tables
	macros          []sqltext.Statement          // those that the SQL uses
	ownMacros       []string                     // the names of those, and of the macros that the SQL defines
	reusedMacros    []string                     // those among them whose result is used again by its alias
	unread          []error                      // why some snapshots have no tables
	sources         map[string]string            // the text of SQL files, for errors
	checks          map[string]sqltext.Statement // each check in SQL as it is run, by its text as written
	orderFreeChecks map[string]bool              // those of them that may use every core
	readInOrder     []string                     // the TEMP tables that the others read
	paths           int
	cleanup         []func()
}

func (s *session) close() {
	for _, undo := range s.cleanup {
		undo()
	}
	_ = os.RemoveAll(s.scratch) // else it goes with the run's temporary folder
}

// text reads one of the step's own files, however Windows saved it.
func (s *session) text(ctx context.Context, f dataset.File) (string, error) {
	raw, err := s.files.Source(ctx, f)
	if err != nil {
		return "", err
	}
	decoded, _, err := textfile.Decode(f.Name, raw)
	if err != nil {
		return "", err
	}
	// Else a string over several lines would depend on how git checked the file out.
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(decoded))
	if before, _, found := strings.Cut(text, "\x00"); found {
		return "", yamlfile.Errorf(f.Name, 1+strings.Count(before, "\n"), "this is not UTF-8 text; save the file as UTF-8")
	}
	return text, nil
}

// newPath returns a place where the database can read and write.
func (s *session) newPath(name string) string {
	s.paths++
	return filepath.Join(s.scratch, fmt.Sprintf("%d-%s", s.paths, path.Base(name)))
}

// lend returns where the database can read one of an input's files.
func (s *session) lend(ctx context.Context, m *dataset.Manifest, f dataset.File) (string, error) {
	if s.executor == nil {
		return s.files.Path(ctx, m, f)
	}
	to := s.newPath(f.Name)
	giveBack, err := s.files.Lend(ctx, m, f, to)
	if err == nil {
		s.cleanup = append(s.cleanup, giveBack)
	}
	return to, err
}

// copySide returns where the database can read one of the step's own files.
func (s *session) copySide(ctx context.Context, f dataset.File) (string, error) {
	raw, err := s.files.Source(ctx, f)
	if err != nil {
		return "", err
	}
	to := s.newPath(f.Name)
	// The time is fixed, since read_text and read_blob show it as last_modified.
	return to, errors.Join(os.WriteFile(to, raw, 0o666), os.Chtimes(to, time.Time{}, time.Unix(0, 0)))
}

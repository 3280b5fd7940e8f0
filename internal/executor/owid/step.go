package owid

import (
	"context"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/files"
	"github.com/etl/etl/internal/platform/process"
	"github.com/etl/etl/internal/platform/workspace"
)

// Step fills the checkout with what a task's key covers. It returns the call that runs the step, and the folder that it writes.
func (c Checkout) Step(ctx context.Context, from build.Files, task build.Task, interpreter string) (process.Script, string, error) {
	if err := errors.Join(c.copySources(ctx, from, task), c.copyInputs(ctx, from, task), c.writeDAG(task)); err != nil {
		return process.Script{}, "", err
	}
	output := dataset.Dir(c.path("data"), task.URI)
	script, err := c.script(interpreter, task.URI, c.Dir, output)
	script.Env = append(script.Env, "OWID_STRICT="+strictness(task.URI), "ETL_WORKSPACE="+c.Root)
	// These would keep Python from using the bytecode that keepBytecode provides for.
	script.Env = append(script.Env, "PYTHONDONTWRITEBYTECODE=", "PYTHONPYCACHEPREFIX=")
	return script, output, errors.Join(err, os.MkdirAll(filepath.Dir(output), 0o777))
}

// Hint explains a failure that owid/etl's own runner may not have had. It is "" for any other.
func Hint(task build.Task, failure error) string {
	missing := func(name string) bool { return strings.Contains(failure.Error(), name) }
	if !task.IsOwid() || !slices.ContainsFunc([]string{"FileNotFoundError", "IsADirectoryError"}, missing) {
		return ""
	}
	return "\nA step sees only its dependencies, its folder's data files and the modules that it imports. " +
		"Add a dataset to its dependencies in the DAG, or another file to lock_files in etl.yml."
}

// strictness follows owid/etl's runner in which steps must give each table a unique key.
func strictness(u dag.URI) string {
	if u.Channel() == dag.MeadowChannel || u.Channel() == "open_numbers" || u.Version() == dag.Latest || u.Version() < "2023-06-25" {
		return ""
	}
	return "true"
}

func (c Checkout) copySources(ctx context.Context, from build.Files, task build.Task) error {
	for _, f := range slices.Concat(task.Library.Files, task.All()) {
		text, err := from.Source(ctx, f)
		if err != nil {
			return err
		}
		if err := c.write(f.Name, text); err != nil {
			return err
		}
		if path.Ext(f.Name) == ".py" {
			c.keepBytecode(f)
		}
	}
	for _, name := range task.Library.Landmarks {
		// A folder has the name that is looked for, and fails whoever would read it as an empty file.
		if _, err := os.Stat(c.path(name)); errors.Is(err, fs.ErrNotExist) {
			if err := os.MkdirAll(c.path(name), 0o777); err != nil {
				return err
			}
		}
	}
	return nil
}

// keepBytecode saves compiling the library again for each step. Python trusts bytecode by the size and
// time of its source, so the time is made from the content. A failure here only costs time.
func (c Checkout) keepBytecode(f dataset.File) {
	stamp := time.Unix(int64(crc32.ChecksumIEEE([]byte(f.MD5))>>1), 0)
	kept := filepath.Join(c.Root, ".etl", "state", "bytecode", path.Dir(f.Name))
	if os.Chtimes(c.path(f.Name), stamp, stamp) == nil && os.MkdirAll(kept, 0o777) == nil {
		_ = os.Symlink(kept, c.path(path.Dir(f.Name)+"/__pycache__"))
	}
}

func (c Checkout) copyInputs(ctx context.Context, from build.Files, task build.Task) error {
	for _, input := range task.Inputs {
		dir := "data/" + input.URI.Output()
		docs := input.DocumentsForOwid()
		if input.Snapshot != nil {
			dir, docs = "data/snapshots/"+path.Dir(input.URI.Path()), nil
		}
		for _, doc := range docs {
			if err := c.write(dir+"/"+doc.Name, doc.Text); err != nil {
				return err
			}
		}
		for _, f := range input.Payload() {
			source, err := from.Path(ctx, input, f)
			if err != nil {
				return err
			}
			if err := c.copy(ctx, source, dir+"/"+f.Name); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c Checkout) copy(ctx context.Context, source, name string) error {
	if err := os.MkdirAll(filepath.Dir(c.path(name)), 0o777); err != nil {
		return err
	}
	return files.Copy(ctx, source, c.path(name))
}

// writeDAG declares this step alone, which is all that the library looks up. Loading the whole DAG takes it a second.
func (c Checkout) writeDAG(task build.Task) error {
	inputs := []dag.URI{}
	for _, input := range task.Inputs {
		inputs = append(inputs, input.URI)
	}
	steps, err := json.Marshal(map[dag.URI][]dag.URI{task.URI: inputs})
	// Some steps may be declared only in a file of this name, and any step may be.
	const file = "dag/fasttrack.yml"
	return errors.Join(err,
		c.write(workspace.DAGFile, []byte("steps: {}\ninclude: ["+file+"]\n")),
		c.write(file, append([]byte("steps: "), steps...)))
}

// Package scriptstep runs the steps that are written in Python, R, shell or another language.
package scriptstep

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/executor/owid"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/files"
	"github.com/etl/etl/internal/platform/process"
	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/tabular"
)

// Executor is a build.Executor.
type Executor struct {
	Files        build.Files
	Interpreters map[string]string
	Root         string // where an interpreter with a relative path starts from
	// Adopt turns the files that a script left in dir into the step's tables.
	Adopt func(ctx context.Context, task build.Task, dir string) (dataset.Manifest, error)
	// Output, if set, gives the place for what a step's script prints.
	Output func(dag.URI) io.Writer
	// Attached gives scripts the terminal instead.
	Attached bool
}

// Run implements build.Executor. The script gets copies of its files and inputs
// in a folder of its own, so that it cannot harm them by accident.
func (e *Executor) Run(ctx context.Context, task build.Task) (dataset.Manifest, error) {
	scratch, err := e.Files.Scratch()
	if err != nil {
		return dataset.Manifest{}, err
	}
	defer os.RemoveAll(scratch)
	prepare := e.prepare
	if task.IsOwid() {
		prepare = e.prepareOwid
	}
	script, output, err := prepare(ctx, task, scratch)
	if err != nil {
		return dataset.Manifest{}, err
	}
	script.Env = append(script.Env, "TZ=UTC", "LC_ALL=C.UTF-8", "PYTHONHASHSEED=0")
	script.Attached = e.Attached
	if e.Output != nil {
		script.Output = e.Output(task.URI)
	}
	if err := script.Run(ctx); err != nil {
		return dataset.Manifest{}, fmt.Errorf("%s: %w%s", task.Code.Name, err, owid.Hint(task, err))
	}
	if task.URI.Kind() == dag.Export {
		return exported(ctx, task, output)
	}
	if _, err := os.Stat(filepath.Join(output, dataset.IndexFile)); err != nil && task.IsOwid() {
		return dataset.Manifest{}, fmt.Errorf("%s made no dataset; end run() with create_dataset(...).save()", task.Code.Name)
	}
	return e.Adopt(ctx, task, output)
}

func (e *Executor) prepareOwid(ctx context.Context, task build.Task, scratch string) (process.Script, string, error) {
	return owid.Checkout{Root: e.Root, Dir: scratch}.Step(ctx, e.Files, task, e.Interpreters[task.Language()])
}

// prepare returns the call that runs a script in scratch, and the folder that it writes to.
func (e *Executor) prepare(ctx context.Context, task build.Task, scratch string) (script process.Script, output string, err error) {
	script = process.Script{
		Interpreter: e.Interpreters[task.Language()],
		Root:        e.Root,
		Dir:         filepath.Join(scratch, "step"),
		Path:        "./" + path.Base(task.Code.Name),
	}
	home := filepath.Join(e.Root, path.Dir(task.Code.Name))
	script.RealPaths = strings.NewReplacer(script.Dir+"/./", home+"/", script.Dir, home)
	for _, f := range task.All() {
		text, err := e.Files.Source(ctx, f)
		if err == nil && path.Dir(f.Name) == path.Dir(task.Code.Name) {
			if text, err = process.Runnable(f.Name, text); err == nil {
				err = write(filepath.Join(script.Dir, path.Base(f.Name)), text)
			}
		}
		if err != nil {
			return script, "", err
		}
	}
	if script.Env, err = e.copyInputs(ctx, task, filepath.Join(scratch, "inputs")); err != nil {
		return script, "", err
	}
	output = filepath.Join(scratch, "output")
	if task.URI.Kind() == dag.Export {
		output, err = e.Files.Stage(task.URI)
	} else {
		err = os.Mkdir(output, 0o777)
	}
	script.Env = append(script.Env, "ETL_STEP="+string(task.URI), "ETL_OUTPUT="+output)
	return script, output, err
}

func write(file string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	return os.WriteFile(file, text, 0o666)
}

// copyInputs returns the variables that say where the inputs are.
func (e *Executor) copyInputs(ctx context.Context, task build.Task, root string) (env []string, err error) {
	paths := map[dag.URI]string{}
	variables := map[string][]string{}
	for _, input := range task.Inputs {
		dir := filepath.Join(root, input.URI.Channel(), filepath.FromSlash(path.Dir(input.URI.Path())), input.URI.Name())
		paths[input.URI] = dir
		if input.Snapshot != nil {
			paths[input.URI] = filepath.Join(dir, input.Snapshot.Name)
		}
		for _, doc := range input.Documents() {
			if err := write(filepath.Join(dir, doc.Name), doc.Text); err != nil {
				return nil, err
			}
		}
		for _, f := range input.Payload() {
			from, err := e.Files.Path(ctx, input, f)
			to := filepath.Join(dir, filepath.FromSlash(f.Name))
			if err == nil {
				err = os.MkdirAll(filepath.Dir(to), 0o777)
			}
			if err == nil {
				err = files.Copy(ctx, from, to)
			}
			if err != nil {
				return nil, err
			}
		}
		name := "ETL_INPUT_" + strings.ToUpper(tabular.SnakeCase(input.URI.Channel()+"_"+input.URI.Name()))
		variables[name] = append(variables[name], paths[input.URI])
	}
	for name, values := range variables {
		if len(values) == 1 { // else the name would be a guess
			env = append(env, name+"="+values[0])
		}
	}
	// In a file, because one variable cannot hold a wide fan-in.
	list, err := json.Marshal(paths)
	if err != nil {
		return nil, err
	}
	index := filepath.Join(root, "inputs.json")
	return append(env, "ETL_INPUTS="+index), write(index, list)
}

func exported(ctx context.Context, task build.Task, dir string) (m dataset.Manifest, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || entry.IsDir():
			return err
		case !entry.Type().IsRegular() || name == dataset.IndexFile:
			return fmt.Errorf("%s wrote %s; an export holds plain files, and %s is etl's own", task.Code.Name, name, dataset.IndexFile)
		}
		blob, err := store.SumFile(ctx, filepath.Join(dir, name))
		m.Files = append(m.Files, dataset.File{Name: name, Blob: blob})
		return err
	})
	if err == nil && len(m.Files) == 0 {
		err = fmt.Errorf("%s wrote nothing; write the files to export in $ETL_OUTPUT", task.Code.Name)
	}
	return m, err
}

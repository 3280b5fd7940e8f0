package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/testkit"
)

// deployment is a remote, a store and a producer of the datasets d0, d1 and so
// on, each with its own job and a checked step.
type deployment struct {
	t         *testing.T
	bare, url string
	store     store.Folder
	producer  string
	colleague checkout // has no job running

	mu       sync.Mutex
	data     map[string]string // a missing dataset is a 404
	requests int
	onPull   func()
}

// series is a dataset's sample data, with so many rows.
func series(name string, rows int) string {
	text := "country,year,value\n"
	for i := range rows {
		text += fmt.Sprintf("%s,%d,%d\n", name, 2000+i, i)
	}
	return text
}

func dvc(name string) string { return "snapshots/demo/latest/" + name + ".csv.dvc" }

func deploy(t *testing.T, datasets int) *deployment {
	d := &deployment{t: t, store: store.Folder(t.TempDir()), data: map[string]string{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.requests++; d.onPull != nil {
			d.onPull()
		}
		text, found := d.data[r.URL.Path[1:]]
		if !found {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, text)
	}))
	t.Cleanup(server.Close)
	d.producer = server.URL
	files := map[string]string{
		".gitignore": "/data/\n/.etl/\n", "notes.txt": "first\n", "dag/main.yml": "steps:\n",
		"etl.yml": "store: " + string(d.store) + "\n",
	}
	for i := range datasets {
		name := fmt.Sprint("d", i)
		d.data[name] = series(name, 10)
		blob := keepIn(t, d.store, d.data[name])
		files[dvc(name)] = fmt.Sprintf("# A comment.\nmeta:\n  origin:\n    producer: Test\n    title: Sample\n    date_accessed: 2020-01-01\n"+
			"source: {url: %s/%s}\nautoupdate: {name: %[2]s}\nouts:\n  - md5: %q\n    size: %d\n    path: %[2]s.csv\n", d.producer, name, blob.MD5, blob.Size)
		files["dag/main.yml"] += fmt.Sprintf("  data://garden/demo/latest/%s:\n    - snapshot://demo/latest/%[1]s.csv\n", name)
		files["steps/garden/demo/latest/"+name+".sql"] = "SELECT * FROM snapshot." + name
		files["steps/garden/demo/latest/"+name+".meta.yml"] = "tables:\n  " + name + ":\n    primary_key: [country, year]\n"
	}
	d.colleague.deployment = d
	d.bare, d.colleague.dir = testkit.GitRemote(t, files)
	d.url = "file://" + d.bare
	return d
}

// overBothTransports runs a test against a remote reached by path, and through git http-backend.
func overBothTransports(t *testing.T, datasets int, test func(*testing.T, *deployment)) {
	t.Parallel()
	for _, transport := range []string{"path", "http"} {
		t.Run(transport, func(t *testing.T) {
			d := deploy(t, datasets)
			if transport == "http" {
				d.url = gitOverHTTP(t, d.bare)
			}
			test(t, d)
			testkit.Git(t, d.bare, "fsck", "--strict")
		})
	}
}

func keepIn(t *testing.T, folder store.Folder, text string) store.Blob {
	blob := store.Sum([]byte(text))
	testkit.WriteFiles(t, string(folder), map[string]string{blob.Key(): text})
	return blob
}

func (d *deployment) serve(name, text string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.data[name] = text; text == "" {
		delete(d.data, name)
	}
}

func (d *deployment) remote(args ...string) string { return testkit.Git(d.t, d.bare, args...) }

// pinned returns what the store holds for a dataset's pin on a branch, or fails.
func (d *deployment) pinned(branch, name string) string {
	d.t.Helper()
	descriptor, err := snapshot.Parse(dvc(name), []byte(d.remote("show", branch+":"+dvc(name))))
	if err != nil {
		d.t.Fatal(err)
	}
	text, err := os.ReadFile(d.store.Path(descriptor.Pin().Key()))
	if err != nil {
		d.t.Fatalf("a pin was pushed without its blob: %v", err)
	}
	return string(text)
}

func (d *deployment) wantRows(branch, name string, rows int) {
	d.t.Helper()
	if got := d.pinned(branch, name); got != series(name, rows) {
		d.t.Errorf("%s of %s has %d rows, want %d", name, branch, strings.Count(got, "\n")-1, rows)
	}
}

// staysPut fails the test if do changes any ref of the remote.
func (d *deployment) staysPut(do func()) {
	d.t.Helper()
	before := d.remote("for-each-ref")
	if do(); d.remote("for-each-ref") != before {
		d.t.Errorf("the remote moved:\n%s", d.remote("log", "--all", "--stat", "-2"))
	}
}

// mainStaysPut fails the test if do moves the main branch.
func (d *deployment) mainStaysPut(do func()) {
	d.t.Helper()
	before := d.remote("rev-parse", "main")
	do()
	d.equal("the main branch", d.remote("rev-parse", "main"), before)
}

// meanwhile pushes a colleague's change with git.
func (d *deployment) meanwhile(change func(checkout)) {
	d.colleague.git("pull", "-q", "--ff-only")
	change(d.colleague)
	d.colleague.git("add", "-A")
	d.colleague.git("commit", "-qm", "Edit")
	d.colleague.git("push", "-q")
}

func (d *deployment) beforeReceiving(script string) {
	testkit.WriteFiles(d.t, d.bare, map[string]string{"hooks/pre-receive": "#!/bin/sh\n" + script + "\n"})
	d.ok(os.Chmod(filepath.Join(d.bare, "hooks/pre-receive"), 0o777))
}

func (d *deployment) ok(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

type checkout struct {
	*deployment
	dir string
	env []string
}

func (d *deployment) clone(options ...string) checkout {
	c := checkout{deployment: d, dir: d.t.TempDir()}
	c.git(append([]string{"clone", "-q", "--template=", d.url, "."}, options...)...)
	return c
}

func (c checkout) git(args ...string) string { c.t.Helper(); return testkit.Git(c.t, c.dir, args...) }

func (c checkout) with(env ...string) checkout {
	c.env = slices.Concat(c.env, env)
	return c
}

func (c checkout) command(args ...string) *exec.Cmd {
	cmd := command(c.dir, args...)
	cmd.Env = slices.Concat(cmd.Env, testkit.GitEnv(), c.env)
	return cmd
}

// exits calls etl, and checks its exit code and that its output holds each line of want.
func (c checkout) exits(code int, want string, args ...string) outcome {
	c.t.Helper()
	out := call(c.command(args...))
	for part := range strings.SplitSeq(want, "\n") {
		if out.code != code || !strings.Contains(out.stdout+out.stderr, part) {
			c.t.Fatalf("etl %s: want exit code %d and %q, got %d\n%s%s", strings.Join(args, " "), code, part, out.code, out.stdout, out.stderr)
		}
	}
	return out
}

func (c checkout) commit(code int, want string, args ...string) outcome {
	c.t.Helper()
	return c.exits(code, want, append([]string{"commit", "-m", "Update"}, args...)...)
}

func (c checkout) read(name string) string {
	c.t.Helper()
	text, err := os.ReadFile(filepath.Join(c.dir, name))
	c.ok(err)
	return string(text)
}

func (c checkout) write(name, text string) {
	testkit.WriteFiles(c.t, c.dir, map[string]string{name: text})
}

func (c checkout) edit(name, old, replacement string) {
	c.t.Helper()
	if !strings.Contains(c.read(name), old) {
		c.t.Fatalf("%s does not hold %q", name, old)
	}
	c.write(name, strings.Replace(c.read(name), old, replacement, 1))
}

// pin does what a pull with no store would.
func (c checkout) pin(name string, rows int) {
	d, err := snapshot.Parse(dvc(name), []byte(c.read(dvc(name))))
	c.ok(err)
	d, err = d.WithPin(snapshot.Pin{Blob: keepIn(c.t, store.Folder(filepath.Join(c.dir, ".etl/store")), series(name, rows))}, "2021-02-03")
	c.ok(err)
	c.write(d.Path, string(d.Text))
}

// wantBuilt checks the number of rows of a table under data/.
func (c checkout) wantBuilt(table string, rows int) {
	c.t.Helper()
	c.equal(table, c.exits(0, "", "query", "--format=csv", "SELECT count(*) AS n FROM "+table).stdout, fmt.Sprintf("n\n%d\n", rows))
}

// pushRows pins d0 and commits it.
func (c checkout) pushRows(rows int) {
	const name = "d0"
	c.t.Helper()
	c.pin(name, rows)
	c.commit(0, "Pushed", dvc(name))
	c.wantRows("main", name, rows)
}

func (d *deployment) equal(what, got, want string) {
	d.t.Helper()
	if got != want {
		d.t.Errorf("%s:\n%s\nwant:\n%s", what, got, want)
	}
}

package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/etl/etl/internal/testkit"
)

// office is a checkout with a remote, two snapshots that may turn private, and every place that data can reach.
type office struct {
	t               *testing.T
	root, bare, dir string
	pulls           int
	history         []string
}

func officeDescriptor(i int) string { return fmt.Sprintf("snapshots/t/latest/s%d.csv.dvc", i) }
func officeURI(i int) string        { return fmt.Sprintf("snapshot://t/latest/s%d.csv", i) }
func officePrivateURI(i int) string { return strings.Replace(officeURI(i), ":", "-private:", 1) }

func newOffice(t *testing.T) *office {
	o := &office{t: t, root: t.TempDir()}
	files := map[string]string{
		".gitignore":   "/data/\n/.etl/\n",
		"etl.yml":      fmt.Sprintf("store: %s/store\nprivate_store: %[1]s/private\ncache: %[1]s/cache\n", o.root),
		"dag/main.yml": "steps:\n",
	}
	for i := range 2 {
		name := fmt.Sprint("s", i)
		files[officeDescriptor(i)] = "meta:\n  origin: {producer: P, title: Sample}\nautoupdate: {name: " + name + "}\n"
		files["snapshots/t/latest/"+name+".sh"] = fmt.Sprintf("cat '%s/%s.csv' > \"$ETL_OUTPUT\"\n", o.root, name)
		// Each chain is on one line, so that one # comments it out.
		files["dag/main.yml"] += fmt.Sprintf("  export://csv/t/latest/%s: [{data://grapher/t/latest/%[1]s: [{data://garden/t/latest/%[1]s: [%s]}]}]\n", name, officeURI(i))
		files["steps/garden/t/latest/"+name+".sql"] = "FROM snapshot." + name
		files["steps/grapher/t/latest/"+name+".sql"] = "FROM garden." + name
		files["steps/grapher/t/latest/"+name+".meta.yml"] = "dataset: {title: A}\ntables: {" + name + ": {variables: {x: {title: X, unit: t}}}}\n"
		files["steps/export/csv/t/latest/"+name+".sql"] = "FROM grapher." + name
		o.produce(i, "OPEN")
	}
	o.bare, o.dir = testkit.GitRemote(t, files)
	return o
}

// produce gives a snapshot's producer new data that carries a marker.
func (o *office) produce(i int, marker string) {
	o.pulls++
	testkit.WriteFiles(o.t, o.root, map[string]string{fmt.Sprintf("s%d.csv", i): fmt.Sprintf("country,year,x\n%s%d,2020,1\n", marker, o.pulls)})
}

func (o *office) call(args ...string) outcome {
	cmd := command(o.dir, args...)
	cmd.Env = append(cmd.Env, testkit.GitEnv()...)
	if strings.Contains(strings.Join(args, " "), "--private") {
		cmd.Env = append(cmd.Env, "ETL_WAREHOUSE="+filepath.Join(o.root, "private.duckdb"))
	}
	out := call(cmd)
	o.history = append(o.history, fmt.Sprintf("etl %s: exit %d", strings.Join(args, " "), out.code))
	return out
}

// git may fail, as a person's call would.
func (o *office) git(args ...string) string {
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = o.dir, append(os.Environ(), testkit.GitEnv()...)
	out, _ := cmd.Output()
	return string(out)
}

func (o *office) commit() {
	o.git("add", "-A")
	o.git("commit", "-qm", "Edit")
}

func editFile(t *testing.T, dir, name, old, replacement string) {
	text, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	testkit.WriteFiles(t, dir, map[string]string{name: strings.Replace(string(text), old, replacement, 1)})
}

// toggle replaces whichever of two texts a file has with the other.
func (o *office) toggle(name, plain, marked string) {
	if len(filesHolding(marked, filepath.Join(o.dir, name))) > 0 {
		plain, marked = marked, plain
	}
	editFile(o.t, o.dir, name, plain, marked)
	o.history = append(o.history, fmt.Sprintf("%s now has %q", name, marked))
}

// colleagueRestricts makes a snapshot private on the remote, behind the checkout's back.
func (o *office) colleagueRestricts(i int, byDescriptor bool) {
	dir := o.t.TempDir()
	testkit.Git(o.t, dir, "clone", "-q", o.bare, ".")
	if byDescriptor && len(filesHolding("is_public", filepath.Join(dir, officeDescriptor(i)))) == 0 {
		editFile(o.t, dir, officeDescriptor(i), "meta:\n", "meta:\n  is_public: false\n")
	} else {
		editFile(o.t, dir, "dag/main.yml", officeURI(i), officePrivateURI(i))
	}
	testkit.Git(o.t, dir, "commit", "-qam", "Restrict", "--allow-empty")
	testkit.Git(o.t, dir, "push", "-q")
	o.history = append(o.history, fmt.Sprint("a colleague restricts s", i))
}

// meantToBePrivate is the truth that etl is held to: the checkout or the remote says so, if only in a comment.
func (o *office) meantToBePrivate(i int) bool {
	for name, sign := range map[string]string{"dag/main.yml": officePrivateURI(i), officeDescriptor(i): "is_public: false"} {
		if len(filesHolding(sign, filepath.Join(o.dir, name))) > 0 || strings.Contains(o.git("-C", o.bare, "show", "main:"+name), sign) {
			return true
		}
	}
	return false
}

// publicPlaces includes every built dataset and export that does not say that it is private.
func (o *office) publicPlaces() []string {
	places := []string{o.root + "/store", o.root + "/cache", o.root + "/site", o.dir + "/data/warehouse.duckdb", o.dir + "/data/warehouse.duckdb.wal"}
	for _, index := range filesHolding(`"is_public": true`, o.dir+"/data") {
		places = append(places, filepath.Dir(index))
	}
	return places
}

func (o *office) checkPublicPlaces() {
	o.t.Helper()
	if leaked := filesHolding("SECRET", o.publicPlaces()...); len(leaked) > 0 {
		o.t.Fatalf("private data is in %q after:\n%s", leaked, strings.Join(o.history, "\n"))
	}
}

// edit makes one random change to the checkout or the remote.
func (o *office) edit(r *rand.Rand) {
	i := r.IntN(2)
	switch r.IntN(9) {
	case 0, 1:
		o.toggle("dag/main.yml", officeURI(i), officePrivateURI(i))
	case 2:
		line := fmt.Sprint("  export://csv/t/latest/s", i)
		o.toggle("dag/main.yml", line, "#"+line)
	case 3: // A private step holds a secret of its own.
		garden := fmt.Sprint("://garden/t/latest/s", i)
		o.toggle("dag/main.yml", "data"+garden, "data-private"+garden)
		o.toggle(fmt.Sprintf("steps/garden/t/latest/s%d.sql", i), "FROM", "SELECT 'SECRET' AS country, year, x FROM")
	case 4, 5:
		if r.IntN(2) == 0 { // Otherwise the edits are carried along, where git allows.
			o.commit()
		}
		branch := []string{"main", "embargo"}[r.IntN(2)]
		o.git("checkout", "-q", branch)
		o.history = append(o.history, "git checkout "+branch)
	case 6:
		o.colleagueRestricts(i, r.IntN(2) == 0)
	case 7:
		o.commit()
		o.git("push", "-q", "origin", "main")
		o.history = append(o.history, "git commit and push")
	case 8:
		o.git("fetch", "-q")
		revision := []string{"origin/main", "first"}[r.IntN(2)]
		o.git("reset", "-q", "--hard", revision)
		o.history = append(o.history, "git reset to "+revision)
	}
}

// work calls etl in one random way.
func (o *office) work(r *rand.Rand) {
	for i := range 2 {
		o.produce(i, map[bool]string{true: "SECRET", false: "OPEN"}[o.meantToBePrivate(i)])
	}
	i := r.IntN(2)
	switch r.IntN(8) {
	case 0:
		o.call("snapshot")
	case 1:
		o.call("snapshot", "--no-upload")
		o.call("commit", "-m", "Update", "--check", officeDescriptor(i))
	case 2:
		o.call("autoupdate", fmt.Sprint("s", i))
	case 3:
		o.call("site", o.root+"/site")
	case 4, 5:
		o.call("run", "--private", "--refresh", "--continue-on-failure", []string{"garden", "."}[r.IntN(2)])
	default:
		args := []string{"run", "--continue-on-failure", "--grapher", "--export", []string{"grapher|export", "export", "."}[r.IntN(3)]}
		for _, flag := range []string{"--only", "--only", "--private", "--refresh", "--force"} {
			if r.IntN(3) == 0 {
				args = append(args, flag)
			}
		}
		o.call(args...)
	}
}

func TestPrivateDataNeverReachesAPublicPlace(t *testing.T) {
	t.Parallel()
	for seed := range testkit.Rounds(4, 100) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			o, r := newOffice(t), rand.New(rand.NewPCG(uint64(seed), 1))
			etl(t, o.dir, "run", "--grapher", "--export")
			etl(t, o.dir, "site", o.root+"/site")
			// The search would find a marker in each kind of place.
			for _, place := range []string{o.root + "/store", o.root + "/cache", o.root + "/site", o.dir + "/data/export", o.dir + "/data/warehouse.duckdb"} {
				if len(filesHolding("OPEN", place)) == 0 {
					t.Fatalf("%s lacks the public data", place)
				}
			}
			o.commit()
			o.git("push", "-q")
			o.git("tag", "first")
			o.git("branch", "embargo")
			for range 25 {
				o.edit(r)
				o.work(r)
				o.checkPublicPlaces()
			}
		})
	}
}

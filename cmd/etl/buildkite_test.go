package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/testkit"
)

func TestBuildkiteStories(t *testing.T) { stories(t, "buildkite", testscript.Params{}) }

func shippedPipeline(t *testing.T, name string) []byte {
	text, err := os.ReadFile(filepath.Join("..", "..", ".buildkite", name))
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestUpdatePipelineIsCurrentAndSharesTheBuildsLock(t *testing.T) {
	if etl(t, "../..", "buildkite").stdout != string(shippedPipeline(t, "automatic_dataset_updates.yml")) {
		t.Error("run 'etl buildkite > .buildkite/automatic_dataset_updates.yml'")
	}
	type step struct {
		Concurrency int
		Group       string `yaml:"concurrency_group"`
	}
	var build, updates struct{ Steps []step }
	for name, into := range map[string]*struct{ Steps []step }{"pipeline.yml": &build, "automatic_dataset_updates.yml": &updates} {
		if err := yaml.Unmarshal(shippedPipeline(t, name), into); err != nil {
			t.Fatal(err)
		}
	}
	for _, s := range updates.Steps {
		if s.Concurrency != 1 || s.Group == "" || s != build.Steps[0] {
			t.Errorf("an update has %+v, and the build %+v", s, build.Steps[0])
		}
	}
}

func TestPipelinesFitBuildkitesSchema(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(testkit.Corpus(t, "buildkite", "schema.json"))
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string][]byte{
		"build": shippedPipeline(t, "pipeline.yml"), "updates": shippedPipeline(t, "automatic_dataset_updates.yml"),
		"jobs": []byte(etl(t, deploy(t, 2).colleague.dir, "buildkite").stdout),
	} {
		var pipeline any
		if err = yaml.Unmarshal(text, &pipeline); err == nil {
			err = schema.Validate(pipeline)
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestScriptsPassShellcheck(t *testing.T) {
	scripts, _ := filepath.Glob("../../scripts/*.sh")
	if out, err := exec.Command(testkit.Program(t, "shellcheck"), scripts...).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestModelScriptWorksFromAnyFolder(t *testing.T) {
	t.Parallel()
	const owned = "snapshots/covid/latest/cases_deaths.csv.dvc"
	d := deploy(t, 1)
	d.meanwhile(func(c checkout) {
		d.ok(os.CopyFS(filepath.Join(c.dir, "scripts"), os.DirFS("../../scripts")))
		c.write(owned, c.read(dvc("d0")))
		c.edit("dag/main.yml", "snapshot://demo/latest/d0.csv", "snapshot://covid/latest/cases_deaths.csv")
		c.edit("steps/garden/demo/latest/d0.sql", "snapshot.d0", "snapshot.cases_deaths")
	})
	c := d.clone()
	run := func(dir, script string) outcome {
		cmd := exec.Command(testkit.Program(t, "bash"), script)
		cmd.Dir, cmd.Env = dir, c.command().Env
		return call(cmd)
	}
	c.pin("d0", 12)
	d.serve("d0", series("d0", 11))
	out := run(t.TempDir(), filepath.Join(c.dir, "scripts/update-covid-cases-deaths.sh"))
	if out.code != 0 || !strings.Contains(out.stdout, "--- Check, commit and push\nPushed") || !strings.Contains(out.stdout, "--- Done in") {
		t.Errorf("got %+v", out)
	}
	d.equal("files", d.remote("show", "--format=", "--name-only", "main"), owned)
	_, err := d.store.Size(t.Context(), store.Sum([]byte(series("d0", 11))).Key())
	d.ok(err)

	d.serve("d0", series("d0", 40)+"d0,2000,7\n") // breaks the primary key
	d.mainStaysPut(func() {
		if out := run(c.dir, "scripts/update-covid-cases-deaths.sh"); out.code != 1 || !strings.Contains(out.stderr, "does not build") {
			t.Errorf("got %+v", out)
		}
	})
	d.equal("status", c.git("status", "-s", owned), "")
	c.wantBuilt("garden.d0", 11)

	d.serve("d0", scaled(12, 1000))
	d.mainStaysPut(func() {
		if out := run(c.dir, "scripts/update-covid-cases-deaths.sh"); out.code != 3 || !strings.Contains(out.stdout, "rescaled") {
			t.Errorf("got %+v", out)
		}
	})
	d.equal("status", c.git("status", "-s", owned), "")
	c.wantBuilt("garden.d0", 11)

	stale := d.clone()
	d.meanwhile(func(c checkout) { c.edit("dag/main.yml", "snapshot://", "snapshot-private://") })
	d.serve("d0", series("d0", 14))
	if out := run(stale.dir, "scripts/update-covid-cases-deaths.sh"); out.code != 1 || !strings.Contains(out.stderr, "made it private") {
		t.Errorf("got %+v", out)
	}
	if _, err := d.store.Size(t.Context(), store.Sum([]byte(series("d0", 14))).Key()); err == nil {
		t.Error("the public store has bytes that the remote made private")
	}
	d.meanwhile(func(c checkout) { c.edit("dag/main.yml", "snapshot-private://", "snapshot://") })

	d.serve("d0", series("d0", 13))
	d.beforeReceiving("exit 1")
	if out := run(filepath.Join(c.dir, "scripts"), "update-covid-cases-deaths.sh"); out.code != 1 || !strings.Contains(out.stderr, "cannot push") || !strings.HasSuffix(out.stdout, "^^^ +++\n") {
		t.Errorf("got %+v", out)
	}
}

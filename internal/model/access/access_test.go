package access

import (
	"errors"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/platform/workspace"
)

func sources(files map[string]string) fstest.MapFS {
	all := fstest.MapFS{}
	for name, text := range files {
		all[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return all
}

func TestOnlyWhatIsKnownToBePublicIsUploaded(t *testing.T) {
	const (
		path, older = "snapshots/n/2021/a.csv.dvc", "snapshots/n/2020/a.csv.dvc"
		plain       = "meta: {origin: {producer: P}}\n"
		pinned      = plain + "outs: [{md5: 0123456789abcdef0123456789abcdef, size: 1}]\n"
		public      = "steps: {data://m/n/2021/a: [snapshot://n/2021/a.csv]}\n"
		private     = "steps: {data://m/n/2021/a: [snapshot-private://n/2021/a.csv]}\n"
		empty       = "steps:\n"
	)
	type files = map[string]string
	for name, c := range map[string]struct {
		here, main   files
		privateStore string
		want         error
	}{
		"named as public":                 {here: files{path: plain, workspace.DAGFile: public}, privateStore: "p"},
		"says that it is public":          {here: files{path: "meta: {is_public: true}", workspace.DAGFile: empty}, privateStore: "p"},
		"new, where nothing is private":   {here: files{path: plain, workspace.DAGFile: empty}},
		"unnamed, beside a private store": {here: files{path: plain, workspace.DAGFile: empty}, privateStore: "p", want: ErrUnknown},
		"named in a comment":              {here: files{path: plain, workspace.DAGFile: empty + "# " + private}, want: ErrUnknown},
		"named in an archive":             {here: files{path: plain, workspace.DAGFile: empty, "dag/archive/old.yml": private}, want: ErrUnknown},
		"an older version was kept back":  {here: files{path: plain, older: pinned, workspace.DAGFile: empty}, main: files{older: pinned}, want: ErrUnknown},
		"private in main's DAG":           {here: files{path: plain, workspace.DAGFile: public}, main: files{workspace.DAGFile: private}, want: ErrStale},
		"private in main's descriptor":    {here: files{path: plain, workspace.DAGFile: public}, main: files{path: "meta: {is_public: false}"}, want: ErrStale},
		"main made an older one private":  {here: files{path: plain, older: plain, workspace.DAGFile: public}, main: files{older: "meta: {is_public: false}"}, want: ErrStale},
	} {
		ws := &workspace.Workspace{Sources: sources(c.here), Settings: workspace.Settings{PrivateStore: c.privateStore}}
		d, err := snapshot.Load(ws.Sources, path)
		if err != nil {
			t.Fatal(err)
		}
		stores := &snapshot.Stores{Public: store.Folder(t.TempDir()), Sum: store.SumFile}
		guard := NewGuard(ws, stores).Against("origin/main", sources(c.main))
		if err := guard.ConfirmPublic(t.Context(), d, false); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

const twoProducers = `steps:
  data://meadow/iea/latest/raw:
  data://garden/wb/latest/people:
  data://garden/iea/latest/energy: [data://meadow/iea/latest/raw, data://garden/wb/latest/people]
  data://garden/iea/latest/sibling: [data://meadow/iea/latest/raw]
  data://garden/own/latest/index: [data://garden/iea/latest/energy]
  data://grapher/own/latest/chart: [data://garden/own/latest/index]
`

func outputsOf(t *testing.T, files fstest.MapFS) (outputs []Output) {
	graph, err := dag.Load(files, workspace.DAGFile)
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range graph.Steps {
		if step.URI.Kind() == dag.Data {
			outputs = append(outputs, Output{step, &dataset.Manifest{}})
		}
	}
	return outputs
}

func namesIn(set Steps, outputs []Output) (names []string) {
	for _, o := range outputs {
		if set.Has(o.URI) {
			names = append(names, o.URI.Name())
		}
	}
	return names
}

func TestARestrictionCoversEarlierStagesAndLastsUntilLifted(t *testing.T) {
	for lift, want := range map[string][]string{
		"":                                      {"raw", "energy", "sibling", "index", "chart"},
		"dataset: {non_redistributable: false}": {"raw", "energy", "sibling"},
		"dataset: [non_redistributable: false":  {"raw", "energy", "sibling", "index", "chart"},
	} {
		files := sources(map[string]string{
			workspace.DAGFile:                         twoProducers,
			"steps/garden/iea/latest/energy.meta.yml": "dataset: {non_redistributable: true}",
			"steps/garden/own/latest/index.meta.yml":  lift,
		})
		outputs := outputsOf(t, files)
		if got := namesIn(WithheldSteps(files, outputs), outputs); !slices.Equal(got, want) {
			t.Errorf("with %q: got %v, want %v", lift, got, want)
		}
	}
}

func TestTablesStayPrivateWhateverTheDAGSays(t *testing.T) {
	outputs := outputsOf(t, sources(map[string]string{workspace.DAGFile: twoProducers}))
	energy := outputs[2]
	energy.Built.Private = true
	if got, want := namesIn(PrivateSteps(outputs), outputs), []string{"energy", "index", "chart"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if CheckBuilt(energy.Step, energy.Built) == nil {
		t.Error("a public step may read them")
	}
}

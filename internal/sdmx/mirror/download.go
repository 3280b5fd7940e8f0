package mirror

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/etl/etl/internal/platform/files"
	"github.com/etl/etl/internal/platform/jsonfile"
	"github.com/etl/etl/internal/platform/suggest"
	"github.com/etl/etl/internal/platform/usage"
	"github.com/etl/etl/internal/sdmx"
	"github.com/etl/etl/internal/sdmx/rest"
)

// Download is one run of a mirror.
type Download struct {
	Client     *rest.Client
	Dir        string
	Structures []string // global ones, by type; dataflows are always among them
	Filter     Filter
	Workers    int
	Force      bool // ignores update signals
	DryRun     bool // asks only for the dataflows, and writes nothing
	Observer   Observer
}

// DefaultStructures are those that a conversion reads.
func DefaultStructures() []string { return []string{"dataflow", "categorisation", "categoryscheme"} }

// entry is a flow of the catalogue.
type entry struct {
	flow   *sdmx.Dataflow
	folder string
}

func (e entry) ref() sdmx.Ref { return e.flow.Ref }

// Run brings the mirror up to date. A flow that fails is an Outcome, not an error.
func (d Download) Run(ctx context.Context) ([]Outcome, error) {
	kinds, err := structureKinds(d.Structures)
	if err != nil {
		return nil, err
	}
	if err := d.checkDir(); err != nil {
		return nil, err
	}
	if d.DryRun {
		return d.plan(ctx)
	}
	area, err := openWorkArea(ctx, filepath.Join(d.Dir, ".etl-download"), d.Observer)
	if err != nil {
		return nil, err
	}
	defer area.close()
	if err := d.checkDir(); err != nil { // another run may have just made it
		return nil, err
	}
	listed, err := d.list(ctx, area, "dataflow")
	if err != nil {
		return nil, err
	}
	catalogue, selected, err := d.choose(listed)
	if err != nil {
		return nil, err
	}
	var failures []Outcome
	for _, kind := range kinds {
		if _, err := d.list(ctx, area, kind); errors.Is(err, rest.ErrUnsupported) {
			d.Observer.Note(fmt.Sprintf("%s serves no %s.", d.Client.ID, kind))
		} else if err != nil {
			failures = append(failures, Outcome{Name: kind}.failed(err))
		}
	}

	patterns := [][]string{d.Filter.Agencies, d.Filter.IDs, d.Filter.Exclude}
	journal, err := openJournal(filepath.Join(area.dir, "journal"), fmt.Sprintf("%q %d %t", patterns, d.Filter.Limit, d.Force))
	if err != nil {
		return nil, err
	}
	defer journal.file.Close()
	outage := &outage{client: d.Client, observer: d.Observer}
	mirrorOne := func(e entry) Outcome { return d.mirrorFlow(ctx, area, journal, outage, e) }
	outcomes, err := eachFlow(ctx, selected, d.Workers, d.Observer, mirrorOne)
	if err != nil {
		return nil, err
	}
	if outage.err() != nil { // the journal stays, as after an interruption
		return append(failures, outcomes...), nil
	}
	return append(failures, outcomes...), errors.Join(d.dropSuperseded(area, catalogue), os.Remove(journal.file.Name()))
}

// structureKinds returns the types other than dataflow, as the API spells them.
func structureKinds(names []string) (kinds []string, err error) {
	known := append(DefaultStructures(), "datastructure", "codelist", "conceptscheme", "agencyscheme",
		"contentconstraint", "dataconstraint", "hierarchicalcodelist", "hierarchy", "provisionagreement", "metadataflow")
	for _, name := range names {
		kind := strings.TrimSuffix(strings.NewReplacer("-", "", "_", "", " ", "", "z", "s").Replace(strings.ToLower(name)), "s")
		if !slices.Contains(known, kind) {
			return nil, usage.Errorf("--structures takes %s, not %q%s", strings.Join(known, ", "), name, suggest.Hint(name, known))
		}
		if kind != "dataflow" && !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	return kinds, nil
}

func (d Download) checkDir() error {
	i, err := readIndex(d.Dir)
	switch {
	case d.Dir == "":
		return usage.Errorf("DIR is empty; name a folder")
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err == nil && i.Provider.Code != d.Client.ID:
		return usage.Errorf("%s mirrors %s, not %s; use a folder for each provider", d.Dir, i.Provider.Code, d.Client.ID)
	}
	return err
}

// list mirrors every structure of one type. The old file stays unless a whole new one arrives.
func (d Download) list(ctx context.Context, area *workArea, kind string) (*sdmx.Structure, error) {
	staged, target := filepath.Join(area.scratch, kind), structurePath(d.Dir, kind)
	s, err := d.Client.List(ctx, kind, "", staged)
	if err != nil {
		return nil, fmt.Errorf("listing each %s: %w", kind, err)
	}
	c := d.Client
	if kind == "dataflow" && len(s.Dataflows) == 0 {
		return nil, fmt.Errorf("%s lists no dataflow; check its url", c.ID)
	}
	about := index{format, provider{c.ID, c.Name, c.Region, c.TermsOfUse, c.Website}}
	indexErr := area.write(filepath.Join(d.Dir, indexFile), jsonfile.Text(about))
	if err := errors.Join(indexErr, os.MkdirAll(filepath.Dir(target), 0o777), files.Sync(staged)); err != nil {
		return nil, err
	}
	return s, os.Rename(staged, target)
}

// choose gives each listed flow a folder, and applies the filter.
func (d Download) choose(listed *sdmx.Structure) (catalogue, selected []entry, err error) {
	flows := slices.Clone(listed.Dataflows)
	slices.SortStableFunc(flows, func(a, b *sdmx.Dataflow) int { return sdmx.CompareRefs(a.Ref, b.Ref) })
	flows = slices.CompactFunc(flows, func(a, b *sdmx.Dataflow) bool { return sdmx.CompareRefs(a.Ref, b.Ref) == 0 })
	var folders []string
	for _, flow := range flows {
		folders = append(folders, folderName(flow.Ref))
	}
	makeDistinct(folders, func(i int) string { return flows[i].String() })
	for i, flow := range flows {
		catalogue = append(catalogue, entry{flow, folders[i]})
	}
	selected, err = selectFlows(d.Filter, catalogue)
	return catalogue, selected, err
}

func (d Download) folder(e entry) string { return filepath.Join(d.Dir, flowsDir, e.folder) }

func (d Download) plan(ctx context.Context) ([]Outcome, error) {
	listed, err := d.Client.List(ctx, "dataflow", "", "")
	if err != nil {
		return nil, err
	}
	_, selected, err := d.choose(listed)
	if err != nil {
		return nil, err
	}
	return eachFlow(ctx, selected, 1, d.Observer, func(e entry) Outcome {
		o := Outcome{Name: e.flow.String(), Path: d.folder(e), Status: WouldDownload}
		old, err := readMirrored(o.Path)
		switch signal, _ := d.Client.SignalOf(e.flow); {
		case err != nil || d.Force:
		case signal.Data == "":
			o.Status = WouldCheck
		case old.has(signal):
			o.Status = Unchanged
		}
		return o
	})
}

// dropSuperseded removes a version that the provider no longer lists, once a
// listed version of the same flow is mirrored. A flow that is withdrawn altogether stays.
func (d Download) dropSuperseded(area *workArea, catalogue []entry) error {
	present, err := subfolders(filepath.Join(d.Dir, flowsDir))
	if err != nil {
		return err
	}
	family := func(folder string) string { return folder[:strings.LastIndexByte(folder, ',')+1] }
	listed, replaced := map[string]bool{}, map[string]bool{}
	for _, e := range catalogue {
		listed[e.folder] = true
		if _, found := slices.BinarySearch(present, e.folder); found {
			replaced[family(e.folder)] = true
		}
	}
	for _, folder := range present {
		if !listed[folder] && replaced[family(folder)] {
			if err := area.discard(filepath.Join(d.Dir, flowsDir, folder)); err != nil {
				return err
			}
		}
	}
	return nil
}

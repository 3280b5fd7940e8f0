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

	"github.com/etl/etl/internal/platform/jsonfile"
	"github.com/etl/etl/internal/platform/usage"
	"github.com/etl/etl/internal/sdmx"
)

const (
	providerFile = "provider.json"
	treeFile     = "category_tree.json"
	datasetFile  = "dataset.json"
	seriesFile   = "series.jsonl"

	// converterVersion is raised whenever the same mirror would convert to other bytes.
	converterVersion = 1
)

// Convert is one conversion of a mirror to the DBnomics data model.
type Convert struct {
	Source, Target string
	Strict         sdmx.Strict
	Filter         Filter
	Workers        int
	Force          bool // converts unchanged flows too
	Observer       Observer
}

// receipt says what a dataset was made from. One without a key only marks the folder as ours.
type receipt struct {
	Key          string   `json:"key"`
	Sizes        [2]int64 `json:"sizes"`
	Observations int64    `json:"observations"`
	Warnings     []string `json:"warnings,omitempty"`
}

// Run converts the flows that changed. One that fails is an Outcome, not an error.
func (c Convert) Run(ctx context.Context) ([]Outcome, error) {
	about, err := c.check()
	if err != nil {
		return nil, err
	}
	catalogue, err := c.catalogue(ctx)
	if err != nil {
		return nil, err
	}
	flows, failures, err := c.flows(catalogue)
	if err != nil {
		return nil, err
	}
	selected, err := selectFlows(c.Filter, flows)
	if err != nil {
		return nil, err
	}

	area, err := openWorkArea(ctx, filepath.Join(c.Target, ".etl-convert"), c.Observer)
	if err != nil {
		return nil, err
	}
	defer area.close()
	providerErr := area.write(filepath.Join(c.Target, providerFile), jsonfile.Text(about))
	if err := errors.Join(providerErr, os.MkdirAll(area.receipt(""), 0o777)); err != nil {
		return nil, err
	}
	outcomes, err := eachFlow(ctx, selected, c.Workers, c.Observer, func(flow mirrored) Outcome { return c.convertFlow(ctx, area, flow) })
	if err != nil {
		return nil, err
	}
	// Old datasets are removed only after a whole run with no failure, so that each one's successor is there.
	anyFailed := len(failures) > 0 || slices.ContainsFunc(outcomes, func(o Outcome) bool { return o.Status == Failed })
	if !anyFailed && len(selected) == len(flows) {
		if err := c.dropOrphans(area, flows); err != nil {
			return nil, err
		}
	}
	if err := c.writeTree(area, catalogue, flows); err != nil {
		failures = append(failures, Outcome{Name: treeFile}.failed(err))
	}
	return append(outcomes, failures...), nil
}

func (w *workArea) receipt(code string) string { return filepath.Join(w.dir, "receipts", code) }

func (c Convert) check() (provider, error) {
	i, err := readIndex(c.Source)
	switch {
	case c.Source == "" || c.Target == "":
		return i.Provider, usage.Errorf("SRC or DST is empty; name two folders")
	case errors.Is(err, fs.ErrNotExist):
		return i.Provider, usage.Errorf("%s has no %s, so it is no mirror; 'etl sdmx download PROVIDER %[1]s' makes one",
			c.Source, indexFile)
	case err != nil:
		return i.Provider, err
	}
	if _, err := os.Stat(filepath.Join(c.Target, indexFile)); err == nil {
		return i.Provider, usage.Errorf("%s is a mirror; convert into another folder", c.Target)
	}
	var old provider
	if jsonfile.Read(filepath.Join(c.Target, providerFile), &old) == nil && !strings.EqualFold(old.Code, i.Provider.Code) {
		return i.Provider, usage.Errorf("%s holds the provider %s, not %s; use a folder for each", c.Target, old.Code, i.Provider.Code)
	}
	return i.Provider, nil
}

// catalogue reads the global structures, each for its own type alone.
func (c Convert) catalogue(ctx context.Context) (*sdmx.Structure, error) {
	var parts [3]sdmx.Structure
	for i, kind := range DefaultStructures() {
		path := structurePath(c.Source, kind)
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		s, err := sdmx.ReadStructure(ctx, sdmx.File(path).Stored())
		if err != nil {
			return nil, fmt.Errorf("%w; download the mirror again", err)
		}
		parts[i] = *s
	}
	return &sdmx.Structure{
		Dataflows: parts[0].Dataflows, Categorisations: parts[1].Categorisations, CategorySchemes: parts[2].CategorySchemes,
	}, nil
}

// flows reads the record of each mirrored flow, and gives it a code.
func (c Convert) flows(catalogue *sdmx.Structure) (flows []mirrored, failures []Outcome, err error) {
	folders, err := subfolders(filepath.Join(c.Source, flowsDir))
	for _, name := range folders {
		flow, err := readMirrored(filepath.Join(c.Source, flowsDir, name))
		if err != nil {
			failures = append(failures, Outcome{Name: name}.failed(fmt.Errorf("%w; download the mirror again", err)))
			continue
		}
		flows = append(flows, flow)
	}
	slices.SortStableFunc(flows, func(a, b mirrored) int { return sdmx.CompareRefs(a.ref(), b.ref()) })
	assignCodes(flows, catalogue.Dataflows)
	return flows, failures, err
}

func (c Convert) convertFlow(ctx context.Context, area *workArea, flow mirrored) Outcome {
	o := Outcome{Name: flow.code, Path: filepath.Join(c.Target, flow.code), Status: Unchanged}
	strict := c.Strict
	strict.Dataflows = false // it changes only the category tree
	key := fmt.Sprint(converterVersion, strict, flow.listing, flow.ContentHash, flow.StructureHash, flow.stamp)
	var r receipt
	err := jsonfile.Read(area.receipt(flow.code), &r)
	if err != nil || c.Force || r.Key != key || r.Sizes != outputSizes(o.Path) {
		if r, err = c.replaceDataset(ctx, area, flow, key); err != nil {
			return o.failed(err)
		}
		o.Status = Converted
	}
	o.Observations, o.Warnings = r.Observations, r.Warnings
	return o
}

func outputSizes(folder string) (sizes [2]int64) {
	for i, name := range []string{datasetFile, seriesFile} {
		if info, err := os.Stat(filepath.Join(folder, name)); err == nil {
			sizes[i] = info.Size()
		}
	}
	return sizes
}

func (c Convert) replaceDataset(ctx context.Context, area *workArea, flow mirrored, key string) (r receipt, err error) {
	target := filepath.Join(c.Target, flow.code)
	if entries, _ := os.ReadDir(target); len(entries) > 0 && outputSizes(target) == [2]int64{} {
		return r, fmt.Errorf("%s is in the way, and is no dataset; move it", target)
	}
	staged, err := area.stage(flow.code)
	if err != nil {
		return r, err
	}
	defer os.RemoveAll(staged)
	if r.Observations, r.Warnings, err = writeDataset(ctx, staged, flow, c.Strict); err != nil {
		return r, err
	}
	if after, err := readMirrored(flow.folder); err != nil || after.stamp != flow.stamp {
		return r, errors.New("a download replaced this flow during its conversion; convert again")
	}
	// A half-written receipt is treated as a missing one, so these writes need not be atomic.
	if err := os.WriteFile(area.receipt(flow.code), jsonfile.Text(receipt{}), 0o666); err != nil {
		return r, err
	}
	r.Key, r.Sizes = key, outputSizes(staged)
	if err := publish(staged, target); err != nil {
		return r, err
	}
	return r, os.WriteFile(area.receipt(flow.code), jsonfile.Text(r), 0o666)
}

// dropOrphans removes the datasets that we wrote for flows which the mirror no longer has under that code.
func (c Convert) dropOrphans(area *workArea, flows []mirrored) error {
	receipts, err := os.ReadDir(area.receipt(""))
	if err != nil {
		return err
	}
	current := map[string]bool{}
	for _, flow := range flows {
		current[flow.code] = true
	}
	for _, entry := range receipts {
		if code := entry.Name(); !current[code] {
			c.Observer.Note(code + ": removed, since the mirror has no flow with this code")
			if err := area.discard(filepath.Join(c.Target, code)); err != nil {
				return err
			}
			if err := os.Remove(area.receipt(code)); err != nil {
				return err
			}
		}
	}
	return nil
}

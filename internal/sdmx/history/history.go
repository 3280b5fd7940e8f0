// Package history keeps every version of one dataflow in an append-only CSV
// file, in the folder layout of sdmxflow.
//
// A version is added in this order: a note of the file's length in
// etl-state.json, the rows, metadata.json, the report to the caller, and
// etl-state.json again. metadata.json is the commit. A run that finds the note
// cuts the rows off if metadata.json lacks the version, and otherwise reports it.
package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/etl/etl/internal/model/sdmxquery"
	"github.com/etl/etl/internal/platform/files"
	"github.com/etl/etl/internal/sdmx"
	"github.com/etl/etl/internal/sdmx/rest"
)

// Job is one run on one folder.
type Job struct {
	Client   *rest.Client
	Query    sdmxquery.Query
	Dir      string
	Log      *Log
	SaveLogs bool
}

// Result says where the artefacts are, and whether there is a version to load.
type Result struct {
	Appended     bool   `json:"appended"`
	OutDir       string `json:"out_dir"`
	DatasetCSV   string `json:"dataset_csv"`
	MetadataJSON string `json:"metadata_json"`
	CodelistsDir string `json:"codelists_dir"`
}

// Fetch appends the provider's current version unless the folder has it, and
// hands the result to report. Until a call of report succeeds, every run
// reports that version as appended.
func (j Job) Fetch(ctx context.Context, report func(Result) error) (err error) {
	j.Query = j.Query.Split()
	if j.Dir, err = filepath.Abs(j.Dir); err != nil {
		return err
	}
	agency := cmp.Or(j.Query.Agency, j.Client.Agency, j.Client.ID)
	if j.SaveLogs {
		if err := j.Log.save(j.Dir, agency, j.Query.Dataflow); err != nil {
			return err
		}
	}
	defer func() { j.Log.close(err) }()
	j.Log.info("Fetch requested: agency_id=%s dataset_id=%s out_dir=%s", agency, j.Query.Dataflow, j.Dir)

	unlock, err := files.Lock(ctx, filepath.Join(j.Dir, lockFile), func() { j.Log.detail("Waiting for another run on this folder.") })
	if err != nil {
		return err
	}
	defer unlock()
	f, err := openFolder(j.Dir)
	if err != nil {
		return err
	}
	err = j.update(ctx, f)
	if err := errors.Join(err, os.RemoveAll(f.path(scratchDir))); err != nil {
		if len(f.warnings) > 0 {
			err = fmt.Errorf("%w%s", err, warningText(f.warnings[:1]))
		}
		return err
	}

	// A scheduler ignores what a killed run printed. So the state is written before the
	// report, and all that is left to do between the report and the exit is one rename.
	r := Result{f.state.Unreported, j.Dir, f.path(datasetFile), f.path(metadataFile), f.path(codelistsDir)}
	f.state.Unreported = false
	if err := f.stageState(); err != nil {
		return err
	}
	appended := "False" // spelled as sdmxflow logs it
	if r.Appended {
		appended = "True"
	}
	j.Log.info("Download complete (appended=%s): out_dir=%s dataset_csv=%s metadata_json=%s codelists_dir=%s%s",
		appended, r.OutDir, r.DatasetCSV, r.MetadataJSON, r.CodelistsDir, warningText(f.warnings))
	if err := report(r); err != nil {
		return err
	}
	return os.Rename(f.path(nextStateFile), f.path(stateFile))
}

func warningText(warnings []string) string {
	switch len(warnings) {
	case 0:
		return ""
	case 1:
		return "; warning: " + warnings[0]
	}
	return fmt.Sprintf("; warning: %s (and %d more, which --verbose shows)", warnings[0], len(warnings)-1)
}

// update leaves metadata.json and the codelists current, whether or not there is a new version.
func (j Job) update(ctx context.Context, f *folder) error {
	if err := f.checkQuery(j.Client.ID, j.Query); err != nil {
		return err
	}
	if err := f.repair(ctx); err != nil {
		return err
	}
	u, err := j.currentVersion(ctx, f)
	if err != nil {
		return err
	}
	warnings := u.dataset.Schema.Warnings
	if u.message != nil {
		defer u.message.Close()
		warnings = slices.Concat(u.message.Warnings, warnings)
	}
	f.warnings = sdmx.AddWarnings(f.warnings, warnings...)
	for _, warning := range f.warnings {
		j.Log.detail("Warning: %s", warning)
	}

	if len(f.meta.Versions) == 0 {
		f.meta.selection = newSelection(cmp.Or(u.dataset.Ref.Agency, j.Client.ID), j.Query)
		f.meta.DatasetID = j.Query.Dataflow
		f.meta.CreatedAt = now()
		f.meta.Files.Datasets.CSV = datasetFile
	}
	f.meta.LastFetchedAt = now()
	l, err := f.layout()
	if err != nil {
		return err
	}
	columns := l.columns
	if u.isNew {
		columns, _ = placeColumns(l.columns, u.message.Columns)
	}
	if err := f.refreshCodelists(u.dataset.Schema, columns); err != nil {
		return err
	}
	if !u.isNew {
		f.state.Latest = u.id
		return f.saveMetadata()
	}
	if added := columns[len(l.columns):]; len(l.columns) > 0 && len(added) > 0 {
		j.Log.detail("Widening %s with %s.", datasetFile, strings.Join(added, ", "))
		if err := f.widen(ctx, &l, added); err != nil {
			return err
		}
	}
	j.Log.detail("Appending %d rows as %s.", u.message.Rows, stampText(u.id.Stamp))
	return f.appendVersion(ctx, l, u)
}

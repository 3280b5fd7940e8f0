package pull

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/etl/etl/internal/platform/download"
	"github.com/etl/etl/internal/platform/workspace"
	"github.com/etl/etl/internal/sdmx"
	"github.com/etl/etl/internal/sdmx/obs"
	"github.com/etl/etl/internal/sdmx/rest"
	"github.com/etl/etl/internal/tabular"
)

func (j *job) sdmxSource() (fetcher, error) {
	client, err := rest.Open(j.d.Source.SDMX.Provider, j.ws.Settings.Providers, workspace.Provider{}, j.downloads)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", j.d.Path, err)
	}
	return func(ctx context.Context) (fetched, error) { return j.fetchSDMX(ctx, client) }, nil
}

func (j *job) fetchSDMX(ctx context.Context, client *rest.Client) (got fetched, err error) {
	query := j.d.Source.SDMX.Query
	got = fetched{sourceHash: j.d.SourceHash(), secrets: client.Secrets(query)}
	base, _ := download.ExpandURL(client.URL) // reported by the first request
	got.state.Asked = digest([]string{got.sourceHash, base, client.Agency, digest(client.Params), digest(client.Headers), digest(got.secrets)})
	last := j.lastSeen(ctx, got.state.Asked)
	dataFile, structureFile := filepath.Join(j.scratch, "data"), filepath.Join(j.scratch, "structure")

	if got.state.Signal, err = j.signal(ctx, client, last); err != nil {
		return got, err
	}
	if got.state.Signal != "" && got.state.Signal == last.Signal {
		return got, nil
	}

	var data download.Response
	conditional := got.state.Signal == "" && last.Data != download.Validators{}
	if conditional {
		same := client.SignalIsHTTP()
		if !client.SignalIsHTTP() && last.Structure != (download.Validators{}) {
			same, err = client.StructureUnchanged(ctx, query, last.Structure)
		}
		if same {
			data, err = client.Data(ctx, last.Resolved, last.Data, dataFile)
		}
		// What has grown too large is split below, which takes the structure.
		if data.NotModified || err != nil && !errors.Is(err, rest.ErrTooLarge) {
			return got, err
		}
	}

	dataset, err := client.Describe(ctx, query, structureFile)
	if err != nil {
		return got, err
	}
	got.state.Resolved, got.state.Structure = dataset.Query, dataset.Response.Validators
	got.state.StructureHash = dataset.StructureHash()
	sameStructure := got.state.StructureHash == last.StructureHash
	if data.Size == 0 || dataset.Query.String() != last.Resolved.String() {
		var since download.Validators
		if conditional && sameStructure && client.SignalIsHTTP() {
			since = last.Data
		}
		if data, err = client.Download(ctx, dataset, since, dataFile); err != nil {
			return got, err
		}
	}
	if data.NotModified {
		return got, nil
	}
	if err := j.makeWhole(ctx, client, dataset, &data, dataFile); err != nil {
		return got, err
	}
	got.state.Data, got.path, got.origin = data.Validators, j.target(), data.URL
	f, err := os.Create(got.path)
	if err != nil {
		return got, err
	}
	return got, errors.Join(sdmx.WriteSnapshot(f, dataFile, structureFile), f.Close())
}

// makeWhole replaces a reply that the provider cut off in silence. Its table is not kept, since examineSDMX reads it as a step will.
func (j *job) makeWhole(ctx context.Context, client *rest.Client, dataset *rest.Dataset, reply *download.Response, file string) error {
	if err := j.cores.Acquire(ctx, 1); err != nil {
		return err
	}
	defer j.cores.Release(1)
	message, err := client.ReadWhole(ctx, dataset, reply, file)
	if err == nil {
		message.Close()
	}
	return err
}

// signal returns the provider's update signal, or "" if it gives none.
func (j *job) signal(ctx context.Context, client *rest.Client, last upstream) (string, error) {
	// The structure put the key in order once; it need not be fetched just to ask for a signal.
	query := j.d.Source.SDMX.Query
	if len(query.Key.Codes) > 0 && last.Resolved.Dataflow != "" {
		query.Key, query.Params = last.Resolved.Key, last.Resolved.Params
	}
	switch signal, err := client.Signal(ctx, query); {
	case err != nil && (download.Unavailable(err) || ctx.Err() != nil):
		return "", err
	case err != nil:
		j.note("no update signal, so the data is downloaded: %v", err)
	case signal.Data != "":
		return signal.Data + " " + signal.Structure, nil
	}
	return "", nil
}

// examineSDMX reads the snapshot just as a step will.
func (j *job) examineSDMX(ctx context.Context, file string, forStep bool) (*shape, error) {
	message, err := sdmx.ReadCurrent(ctx, sdmx.File(file), sdmx.Options{})
	if err != nil {
		return nil, err
	}
	defer message.Close()
	if message.Rows == 0 {
		return nil, errors.New("the message has no observations; check the key and the periods")
	}
	s := &shape{}
	if forStep {
		// The step meets any failure again, and reports it.
		s.scratch = filepath.Join(j.scratch, "tables")
		s.forStep, _ = tabular.OfMessage(ctx, s.scratch, j.asTables(file), message)
	}
	summary, err := message.Summary(ctx)
	if err != nil {
		return nil, err
	}
	seen := periods{}
	if at := slices.IndexFunc(message.Columns, func(c obs.Column) bool { return c.Role == obs.Time }); at >= 0 {
		if err := message.EachText(ctx, at, func(text []byte) { seen.add(string(text)) }); err != nil {
			return nil, err
		}
	}
	// The sum is rounded, because its last digits depend on the order of the rows.
	numbers := digest(fmt.Sprintf("%d %.10g", summary.Numbers, summary.Sum))
	s.Coverage, s.warnings = seen.coverage(numbers), message.Warnings
	// Every component is a column even if the data lacks it. Flags may come and go, but keys and values not.
	var columns []string
	for _, c := range message.Columns {
		if c.Role == obs.Attribute || slices.Contains(summary.Filled, c.ID) {
			columns = append(columns, c.ID)
		} else if c.Role <= obs.Time {
			s.absent = append(s.absent, c.ID)
		}
	}
	s.Tables = []table{{j.d.URI.Name(), columns, summary.Rows}}
	s.ContentHash, err = message.UsedHash(ctx)
	return s, err
}

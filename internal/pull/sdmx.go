package pull

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/etl/etl/internal/download"
	"github.com/etl/etl/internal/sdmx"
	"github.com/etl/etl/internal/sdmx/obs"
	"github.com/etl/etl/internal/sdmx/rest"
	"github.com/etl/etl/internal/workspace"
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

	// The structure put the key in order once; it need not be fetched just to ask for a signal.
	ordered := query
	if len(query.Key.Codes) > 0 && last.Resolved.Dataflow != "" {
		ordered.Key, ordered.Params = last.Resolved.Key, last.Resolved.Params
	}
	signal, err := client.Signal(ctx, ordered)
	if err != nil && (download.Unavailable(err) || ctx.Err() != nil) {
		return got, err
	} else if err != nil {
		j.note("no update signal, so the data is downloaded: %v", err)
		signal = rest.Signal{}
	}
	if signal.Data != "" {
		if got.state.Signal = signal.Data + " " + signal.Structure; got.state.Signal == last.Signal {
			return got, nil
		}
	}

	var data download.Response
	if signal.Data == "" && last.Data != (download.Validators{}) {
		ask := client.SignalIsHTTP()
		if !ask && last.Structure != (download.Validators{}) {
			if ask, err = client.StructureUnchanged(ctx, query, last.Structure); err != nil {
				return got, err
			}
		}
		if ask {
			data, err = client.Data(ctx, last.Resolved, last.Data, dataFile)
			// A key that no longer fits the structure is put in order again below.
			if data.NotModified || err != nil && !rest.Rejected(err) {
				return got, err
			}
		}
	}

	dataset, err := client.Describe(ctx, query, structureFile)
	if err != nil {
		return got, err
	}
	if _, missing := os.Stat(dataFile); missing != nil || dataset.Query.String() != last.Resolved.String() {
		if data, err = client.Data(ctx, dataset.Query, download.Validators{}, dataFile); err != nil {
			return got, err
		}
	}
	got.state.Resolved, got.state.Data, got.state.Structure = dataset.Query, data.Validators, dataset.Response.Validators
	got.path, got.origin = j.target(), data.URL
	f, err := os.Create(got.path)
	if err != nil {
		return got, err
	}
	return got, errors.Join(sdmx.WriteSnapshot(f, dataFile, structureFile), f.Close())
}

// examineSDMX reads the snapshot just as a step will.
func (j *job) examineSDMX(ctx context.Context, file string) (*shape, error) {
	message, err := sdmx.ReadCurrent(ctx, sdmx.File(file), sdmx.Options{})
	if err != nil {
		return nil, err
	}
	defer message.Close()
	if message.Rows == 0 {
		return nil, errors.New("the message has no observations; check the key and the periods")
	}
	summary, err := message.Summary(ctx)
	if err != nil {
		return nil, err
	}
	s := &shape{Newest: summary.Newest, warnings: message.Warnings}
	// Every component is a column even if the data lacks it. Flags may come and go, but keys and values not.
	var columns []string
	for _, id := range summary.Columns {
		if role := message.Columns[message.Column(id)].Role; role == obs.Attribute || slices.Contains(summary.Filled, id) {
			columns = append(columns, id)
		} else if role != obs.Measure {
			s.absent = append(s.absent, id)
		}
	}
	s.Tables = []table{{j.d.URI.Name(), columns, summary.Rows}}
	s.ContentHash, err = message.ContentHash(ctx)
	return s, err
}

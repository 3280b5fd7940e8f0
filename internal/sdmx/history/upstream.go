package history

import (
	"context"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/etl/etl/internal/platform/download"
	"github.com/etl/etl/internal/sdmx"
	"github.com/etl/etl/internal/sdmx/rest"
)

const (
	downloadFile = scratchDir + "/data"
	maxDownloads = 3
)

// upstream is the provider's current version.
type upstream struct {
	dataset  *rest.Dataset
	id       versionID
	isNew    bool
	message  *sdmx.Message // nil unless data was downloaded
	response download.Response
}

// currentVersion finds out whether there is a new version, and logs that decision once.
func (j Job) currentVersion(ctx context.Context, f *folder) (*upstream, error) {
	decided := false
	decide := func(format string, args ...any) {
		if !decided {
			j.Log.info(format, args...)
		}
		decided = true
	}
	latest := f.state.Latest
	local := stampText(latest.Stamp)
	if f.state.Compared.IsZero() {
		f.state.Compared = now()
	}
	// A version from sdmxflow has no hash to compare a download with, so only the signal can tell.
	trustsSignal := time.Since(f.state.Compared).Abs() <= download.SignalLife || latest.ContentHash == ""
	signal, err := j.Client.Signal(ctx, j.Query)
	if err != nil {
		return nil, err
	}
	for range maxDownloads {
		j.Log.detail("Update signal: %q; the folder's: %q.", signal.Data, latest.Signal)
		u := &upstream{id: latest}
		if u.dataset, err = j.Client.Describe(ctx, j.Query, f.path(scratchDir+"/structure")); err != nil {
			return nil, err
		}
		ref := u.dataset.Ref
		if len(f.meta.Versions) > 0 && ref.Agency != "" && !strings.EqualFold(ref.Agency, f.meta.AgencyID) {
			return nil, f.otherQuery("the agency", f.meta.AgencyID, ref.Agency)
		}
		u.id.Dataflow, u.id.Signal = ref.String(), signal.Data
		sameFlow := latest.Dataflow == "" || latest.Dataflow == u.id.Dataflow
		updated := signal.Time.Truncate(time.Second)
		// A folder from sdmxflow records no signal, only its time.
		sameTime := latest.Signal == "" && !updated.IsZero() && updated.Equal(latest.Stamp)
		if trustsSignal && sameFlow && signal.Data != "" && (signal.Data == latest.Signal || sameTime) {
			decide("Already up to date: latest=%s; skipping download.", local)
			return u, nil
		}
		u.isNew = updated.After(f.meta.newest())
		if u.isNew {
			decide("New upstream version available: local=%s upstream=%s; downloading.", local, stampText(updated))
		}

		var since download.Validators
		if trustsSignal && sameFlow && j.Client.SignalIsHTTP() {
			since = latest.Validators
		}
		if u.response, err = j.Client.Download(ctx, u.dataset, since, f.path(downloadFile)); err != nil {
			return nil, err
		}
		if u.response.NotModified {
			decide("Already up to date: latest=%s; skipping download.", local)
			return u, nil
		}
		j.Log.detail("Downloaded %d bytes from %s.", u.response.Size, u.response.URL)
		if before := signal; before.Data != "" {
			if signal, err = j.Client.Signal(ctx, j.Query); err != nil {
				return nil, err
			}
			if signal.Data != before.Data {
				j.Log.detail("The provider updated the dataflow during the download; downloading again.")
				continue
			}
		}

		if err := u.read(ctx, j.Client, f.path(downloadFile)); err != nil {
			return nil, err
		}
		f.state.Compared = now()
		u.isNew = u.isNew || u.id.ContentHash != latest.ContentHash
		if !u.isNew {
			decide("Already up to date: latest=%s; the download has the same content.", local)
			return u, nil
		}
		if j.Client.SignalIsHTTP() {
			updated, _ = http.ParseTime(u.response.Header.Get("Last-Modified")) // zero if there is none
		}
		u.id.Stamp = nextStamp(updated, f.meta.newest())
		decide("New upstream version available: local=%s upstream=%s; its content differs.", local, stampText(u.id.Stamp))
		return u, nil
	}
	return nil, fmt.Errorf("%s updated %s during each of %d downloads, so none was kept; try again later",
		j.Client.ID, j.Query.Dataflow, maxDownloads)
}

func (u *upstream) read(ctx context.Context, client *rest.Client, path string) (err error) {
	if u.message, err = client.ReadWhole(ctx, u.dataset, &u.response, path); err != nil {
		return err
	}
	u.id.Validators = u.response.Validators
	// Only the rows are hashed, so that a changed label makes no new version.
	hash, err := u.message.Hash(ctx)
	u.id.ContentHash = hex.EncodeToString(hash)
	if err != nil {
		u.message.Close()
	}
	return err
}

// nextStamp is the provider's time, or ours if that is unknown or not later
// than every version so far: loads go by last_updated, and take the highest as current.
func nextStamp(updated, newest time.Time) time.Time {
	for _, t := range []time.Time{updated, now()} {
		if t.After(newest) {
			return t.UTC()
		}
	}
	return newest.Add(time.Second).UTC()
}

package pull

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/executor/owid"
	"github.com/etl/etl/internal/platform/download"
	"github.com/etl/etl/internal/platform/files"
	"github.com/etl/etl/internal/platform/hints"
	"github.com/etl/etl/internal/platform/process"
)

type fetcher func(context.Context) (fetched, error)

// source returns the function that gets the snapshot's data. It is nil if the snapshot has no source, or keeps its pin.
func (j *job) source() (fetcher, error) {
	switch {
	case j.frozen():
		return nil, nil
	case j.File != "" && (j.hasOwnSource() || !j.scriptTakesFile()):
		return j.fileSource()
	case j.d.Source.SDMX != nil:
		return j.sdmxSource()
	case j.d.Source.Pages != nil:
		return j.fetchPages, nil
	case j.hasOwnSource():
		return j.fetchURL, nil
	}
	var scripts []string
	for _, script := range build.SnapshotScripts(j.ws.Settings, j.d.URI) {
		if _, err := fs.Stat(j.ws.Sources, script); err == nil {
			scripts = append(scripts, script)
		}
	}
	switch {
	case len(scripts) > 1:
		return nil, fmt.Errorf("%s has more than one script, %s; keep one", j.d.Path, strings.Join(scripts, " and "))
	case len(scripts) == 1:
		return func(ctx context.Context) (fetched, error) { return j.runScript(ctx, scripts[0]) }, nil
	case j.d.Address() != "":
		return j.fetchURL, nil
	}
	return nil, nil
}

func (j *job) fileSource() (fetcher, error) {
	info, err := os.Stat(j.File)
	if err != nil {
		return nil, fmt.Errorf("--path-to-file: %w", err)
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("--path-to-file: %s is not a plain file; save or zip it first", j.File)
	}
	got := fetched{origin: j.File}
	// A file given by hand counts as the answer to the descriptor's own query, so that a later edit of it is noticed.
	if j.d.Source.SDMX != nil || j.d.Source.URL != "" {
		got.sourceHash = j.d.SourceHash()
	}
	return func(ctx context.Context) (fetched, error) {
		got.path = j.target()
		return got, copySettled(ctx, j.File, got.path)
	}, nil
}

// copySettled copies a file that nothing is writing, so that what is checked and stored is what was hashed.
func copySettled(ctx context.Context, from, to string) error {
	before, err := hints.StampTree(from)
	if err != nil {
		return err
	}
	if err := files.Copy(ctx, from, to); err != nil {
		return err
	}
	after, err := hints.StampTree(from)
	if err == nil && after != before {
		return errStillWritten(from)
	}
	return err
}

// target is where a source puts its file.
func (j *job) target() string { return filepath.Join(j.scratch, path.Base(j.d.URI.Path())) }

// lastSeen returns what the producer said when the pin was last confirmed, if
// "still the same" is an answer that this pull can use.
func (j *job) lastSeen(ctx context.Context, asked string) upstream {
	if j.Force || j.known.Upstream.Asked != asked || j.d.Pin().Sample || j.d.OtherQuery() || !j.pinIsKept(ctx) {
		return upstream{}
	}
	return j.known.Upstream
}

// request returns the descriptor's own request, and what is known of its answer beforehand.
func (j *job) request() (download.Request, fetched) {
	r := download.Request{URL: j.d.Address(), Header: j.d.Source.Headers, Body: string(j.d.Source.Body), Label: j.d.URI.Path()}
	return r, fetched{path: j.target(), origin: download.Shown(r.URL), sourceHash: j.d.SourceHash(), secrets: r.Secrets()}
}

func (j *job) fetchURL(ctx context.Context) (fetched, error) {
	request, got := j.request()
	// With other secrets, the same address may be another resource.
	asked := got.sourceHash + digest(got.secrets)
	if j.d.Source.Link != "" {
		link, err := j.findLink(ctx, request)
		if err != nil {
			return got, got.secrets.Hide(err)
		}
		request.Follow, request.Body = link, ""
		got.origin = got.secrets.Scrub(download.Shown(link.String()))
		asked += link.String()
	}
	if j.d.Source.AllowPartial {
		asked += " in part" // Once the key is removed, the reply must be looked at again.
	}
	got.state.Asked = digest(asked)
	if request.Body == "" { // A POST has no conditional form.
		request.Since = j.lastSeen(ctx, got.state.Asked).Data
	}
	response, err := j.downloads.ToFile(ctx, request, got.path)
	got.state.Data, got.header = response.Validators, response.Header
	if response.NotModified {
		got.path = ""
	}
	return got, err
}

func (j *job) runScript(ctx context.Context, script string) (fetched, error) {
	if err := j.scripts.Acquire(ctx, 1); err != nil {
		return fetched{}, err
	}
	defer j.scripts.Release(1)
	prepare, remedy := j.plainCall, "write the data to the path in $ETL_OUTPUT"
	if owid.IsSnapshotScript(j.ws.Sources, script) {
		prepare, remedy = j.owidCall, "call create_snapshot or dvc_add on "+j.d.URI.Path()
	}
	call, err := prepare(ctx, script)
	if err != nil {
		return fetched{}, err
	}
	if err := call.Run(ctx); err != nil {
		return fetched{}, fmt.Errorf("%s: %w", script, err)
	}
	if info, err := os.Stat(j.target()); errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return fetched{}, fmt.Errorf("%s wrote no file; it must %s", script, remedy)
	}
	return fetched{path: j.target(), origin: "the output of " + script, isBorrowed: true}, nil
}

func (j *job) plainCall(_ context.Context, script string) (process.Script, error) {
	file, err := j.runnable(script)
	return process.Script{
		Interpreter: j.ws.Settings.Interpreters[strings.TrimPrefix(path.Ext(script), ".")],
		Root:        j.ws.Root,
		Path:        file,
		Dir:         j.ws.Path(path.Dir(script)),
		Env:         []string{"ETL_OUTPUT=" + j.target(), "ETL_URL=" + j.d.Address(), "PYTHONDONTWRITEBYTECODE=1"},
	}, err
}

func (j *job) owidCall(ctx context.Context, script string) (call process.Script, err error) {
	p := owid.Pull{URI: j.d.URI, Script: script, Output: j.target()}
	if pin := j.d.Pin(); pin != nil && !pin.Sample {
		// Without the pinned bytes the script runs as it would in a new clone.
		if file, err := j.stores.Get(ctx, pin.Blob, j.Private); err == nil {
			p.Pinned = file
		}
	}
	if j.File != "" {
		if p.File, err = filepath.Abs(j.File); err != nil {
			return call, err
		}
	}
	return owid.Checkout{Root: j.ws.Root, Dir: filepath.Join(j.scratch, "checkout")}.Snapshot(ctx, p, j.ws.Settings.Interpreters["py"])
}

// hasOwnSource reports whether the descriptor names a source, which comes before any script.
func (j *job) hasOwnSource() bool {
	s := j.d.Source
	return s.SDMX != nil || s.Pages != nil || s.URL != "" || s.Link != "" || s.Body != ""
}

// scriptTakesFile reports whether --path-to-file is meant for the snapshot's script, which may convert the file before it is pinned.
func (j *job) scriptTakesFile() bool {
	script := path.Dir(j.d.Path) + "/" + j.d.URI.Name() + ".py"
	text, _ := fs.ReadFile(j.ws.Sources, script) // It need not exist.
	return bytes.Contains(text, []byte("path_to_file")) && owid.IsSnapshotScript(j.ws.Sources, script)
}

// runnable returns the script's own file, or a copy if that would not run as it was saved.
func (j *job) runnable(script string) (string, error) {
	text, err := os.ReadFile(j.ws.Path(script))
	if err != nil {
		return "", err
	}
	clean, err := process.Runnable(script, text)
	if err != nil || bytes.Equal(clean, text) {
		return j.ws.Path(script), err
	}
	file := j.target() + ".sh"
	return file, os.WriteFile(file, clean, 0o600)
}

package mirror

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/etl/etl/internal/model/sdmxquery"
	"github.com/etl/etl/internal/platform/download"
	"github.com/etl/etl/internal/sdmx/rest"
)

func (r record) has(signal rest.Signal) bool {
	return signal.Data != "" && r.Signal == signal.Data && r.StructureSignal == signal.Structure
}

func (d Download) mirrorFlow(ctx context.Context, area *workArea, journal *journal, outage *outage, e entry) Outcome {
	o := Outcome{Name: e.flow.String(), Path: d.folder(e), Status: Unchanged}
	old, _, err := readRecord(o.Path)
	if err != nil { // absent or damaged
		old = record{}
	}
	o.Observations = old.Observations
	signal, listed := d.Client.SignalOf(e.flow)
	if journal.has(e.folder) && old.Data != "" && (signal.Data == "" || old.has(signal)) {
		o.Status = Resumed
		return o
	}
	if !listed || d.Force || !old.has(signal) {
		if err := outage.err(); err != nil {
			return o.failed(err)
		}
		defer func() { outage.note(ctx, err) }()
	}
	query := sdmxquery.Query{Agency: e.flow.Agency, Dataflow: e.flow.ID, Version: e.flow.Version}
	if !listed {
		if signal, err = d.Client.Signal(ctx, query); err != nil {
			return o.failed(err)
		}
	}

	current := old
	if d.Force {
		old = record{}
	}
	current.listing = listingOf(e.flow)
	asked := !listed
	if !old.has(signal) {
		current.Signal, current.StructureSignal, asked = signal.Data, signal.Structure, true
		if o.Status, err = d.downloadFlow(ctx, area, e, query, old, &current); err != nil {
			return o.failed(err)
		}
	}
	if o.Status == Unchanged && current != old {
		err = replaceFile(filepath.Join(o.Path, recordFile), area.scratch, jsonText(current))
	}
	if err == nil && asked {
		err = journal.add(e.folder)
	}
	if o.Observations = current.Observations; err != nil {
		return o.failed(err)
	}
	return o
}

// downloadFlow fills in the rest of r, and publishes the flow unless its content
// is the old one in other bytes, as happens with every response's header.
func (d Download) downloadFlow(ctx context.Context, area *workArea, e entry, query sdmxquery.Query, old record, r *record) (Status, error) {
	staged, err := area.stage(e.folder)
	if err != nil {
		return Failed, err
	}
	defer os.RemoveAll(staged)
	described, err := d.Client.Describe(ctx, query, filepath.Join(staged, structureFile))
	if err != nil {
		return Failed, err
	}
	if !strings.EqualFold(described.Ref.ID, e.flow.ID) {
		return Failed, fmt.Errorf("the provider described %s in its place", described.Ref)
	}
	r.StructureHash = described.StructureHash()
	var since download.Validators
	if d.Client.SignalIsHTTP() && r.StructureHash == old.StructureHash {
		since = old.Validators
	}
	data := filepath.Join(staged, "data")
	response, err := d.Client.Data(ctx, described.Query, since, data)
	if err != nil || response.NotModified {
		return Unchanged, err
	}

	// Only a full reading finds a response that was cut off, or that ends in an error.
	message, err := described.Read(ctx, data)
	if err != nil {
		return Failed, err
	}
	defer message.Close()
	r.Observations, r.Validators = message.Rows, response.Validators
	if r.ContentHash, err = message.ContentHash(ctx); err != nil || r.ContentHash == old.ContentHash && r.StructureHash == old.StructureHash {
		return Unchanged, err
	}
	if r.Data, err = dataName(data, message.Format); err != nil {
		return Failed, err
	}
	if err := os.Rename(data, filepath.Join(staged, r.Data)); err != nil {
		return Failed, err
	}
	if err := os.WriteFile(filepath.Join(staged, recordFile), jsonText(r), 0o666); err != nil {
		return Failed, err
	}
	return Downloaded, publish(staged, d.folder(e))
}

// dataName tells other programs what a response is; our readers go by content.
func dataName(path, format string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	magic := make([]byte, 2)
	if _, err := io.ReadFull(file, magic); err != nil {
		return "", err
	}
	name := "data.xml"
	for _, extension := range []string{"csv", "json"} {
		if strings.Contains(format, extension) {
			name = "data." + extension
		}
	}
	switch {
	case bytes.Equal(magic, []byte("PK")):
		return "data.zip", nil
	case bytes.Equal(magic, []byte{0x1f, 0x8b}):
		return name + ".gz", nil
	}
	return name, nil
}

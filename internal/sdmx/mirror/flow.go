package mirror

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/etl/etl/internal/model/sdmxquery"
	"github.com/etl/etl/internal/platform/download"
	"github.com/etl/etl/internal/platform/jsonfile"
	"github.com/etl/etl/internal/sdmx/rest"
)

func (e entry) query() sdmxquery.Query {
	return sdmxquery.Query{Agency: e.flow.Agency, Dataflow: e.flow.ID, Version: e.flow.Version}
}

// has tells whether the record is of the version that signal announces.
func (r record) has(signal rest.Signal) bool {
	return signal.Data != "" && r.Signal == signal.Data && r.StructureSignal == signal.Structure
}

// mirrorFlow downloads one flow, unless its signal or the journal shows that the mirror has it.
func (d Download) mirrorFlow(ctx context.Context, area *workArea, journal *journal, outage *outage, e entry) Outcome {
	o := Outcome{Name: e.flow.String(), Path: d.folder(e), Status: Unchanged}
	present, _ := readMirrored(o.Path)
	old := present.record // It is empty if the folder is absent or damaged.
	o.Observations = old.Observations
	signal, listed := d.Client.SignalOf(e.flow)
	if journal.has(e.folder) && old.Data != "" && (signal.Data == "" || old.has(signal)) {
		o.Status = Resumed
		return o
	}
	current := old
	if d.Force {
		old = record{}
	}
	asksProvider := !listed || !old.has(signal)
	var err error
	if asksProvider {
		if err := outage.err(); err != nil {
			return o.failed(err)
		}
		defer func() { outage.note(ctx, err) }()
	}
	if !listed {
		if signal, err = d.Client.Signal(ctx, e.query()); err != nil {
			return o.failed(err)
		}
	}

	current.listing = listingOf(e.flow)
	if !old.has(signal) {
		current.Signal, current.StructureSignal = signal.Data, signal.Structure
		if o.Status, err = d.downloadFlow(ctx, area, e, old, &current); err != nil {
			return o.failed(err)
		}
	}
	if o.Status == Unchanged && current != old {
		err = area.write(filepath.Join(o.Path, recordFile), jsonfile.Text(current))
	}
	if err == nil && asksProvider {
		err = journal.add(e.folder)
	}
	o.Observations = current.Observations
	if err != nil {
		return o.failed(err)
	}
	return o
}

// downloadFlow fills in the rest of r, and publishes the flow if its content has changed.
// Bytes cannot tell that, since each response has a header of its own.
func (d Download) downloadFlow(ctx context.Context, area *workArea, e entry, old record, r *record) (Status, error) {
	staged, err := area.stage(e.folder)
	if err != nil {
		return Failed, err
	}
	defer os.RemoveAll(staged)
	described, err := d.Client.Describe(ctx, e.query(), filepath.Join(staged, structureFile))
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
	response, err := d.Client.Download(ctx, described, since, data)
	if err != nil || response.NotModified {
		return Unchanged, err
	}

	// Only a full reading finds a response that was cut off, or that ends in an error.
	message, err := d.Client.ReadWhole(ctx, described, &response, data)
	if err != nil {
		return Failed, err
	}
	defer message.Close()
	r.Observations, r.Validators = message.Rows, response.Validators
	r.ContentHash, err = message.ContentHash(ctx)
	same := r.ContentHash == old.ContentHash && r.StructureHash == old.StructureHash
	if err != nil || same {
		return Unchanged, err
	}
	if r.Data, err = dataName(data, message.Format); err != nil {
		return Failed, err
	}
	if err := os.Rename(data, filepath.Join(staged, r.Data)); err != nil {
		return Failed, err
	}
	if err := os.WriteFile(filepath.Join(staged, recordFile), jsonfile.Text(r), 0o666); err != nil {
		return Failed, err
	}
	return Downloaded, publish(staged, d.folder(e))
}

// dataName gives a response the extension of its format. That is for other programs: etl goes by content.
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
	switch string(magic) {
	case "PK":
		return "data.zip", nil
	case "\x1f\x8b":
		return name + ".gz", nil
	}
	return name, nil
}

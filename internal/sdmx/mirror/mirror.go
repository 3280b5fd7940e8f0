// Package mirror keeps a copy of everything that an SDMX provider publishes,
// and converts that copy to the DBnomics data model.
//
// A mirror is a folder:
//
//	mirror.json                      the format and the provider
//	structures/<type>.xml            dataflow, categorisation, categoryscheme...
//	flows/<agency>,<id>,<version>/   data.<ext>, structure.xml, flow.json
//
// A flow's folder is made elsewhere and renamed into place, so it is whole or absent.
package mirror

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/etl/etl/internal/platform/download"
	"github.com/etl/etl/internal/platform/jsonfile"
	"github.com/etl/etl/internal/sdmx"
)

const (
	format        = 1
	indexFile     = "mirror.json"
	flowsDir      = "flows"
	recordFile    = "flow.json"
	structureFile = "structure.xml"
)

// index is mirror.json.
type index struct {
	Format   int      `json:"format"`
	Provider provider `json:"provider"`
}

// provider is also provider.json.
type provider struct {
	Code       string `json:"code"`
	Name       string `json:"name"`
	Region     string `json:"region,omitempty"`
	TermsOfUse string `json:"terms_of_use,omitempty"`
	Website    string `json:"website,omitempty"`
}

// record is flow.json.
type record struct {
	listing
	Data            string              `json:"data"` // the file's name
	Observations    int64               `json:"observations"`
	ContentHash     string              `json:"content_hash"`
	StructureHash   string              `json:"structure_hash"`
	Signal          string              `json:"signal,omitempty"`
	StructureSignal string              `json:"structure_signal,omitempty"`
	Validators      download.Validators `json:"validators,omitzero"`
}

// listing is what the catalogue says of a flow, which its structure message need not repeat.
type listing struct {
	Agency        string `json:"agency"`
	ID            string `json:"id"`
	Version       string `json:"version"`
	Name          string `json:"name,omitempty"`
	Description   string `json:"description,omitempty"`
	DataStructure string `json:"data_structure,omitempty"`
}

func listingOf(flow *sdmx.Dataflow) listing {
	return listing{flow.Agency, flow.ID, flow.Version, flow.Name.String(), flow.Description.String(), flow.Structure.String()}
}

func (l listing) ref() sdmx.Ref {
	return sdmx.Ref{Agency: l.Agency, ID: l.ID, Version: l.Version, Class: "Dataflow"}
}

func (l listing) dataflow() *sdmx.Dataflow {
	return &sdmx.Dataflow{Artefact: sdmx.Artefact{Ref: l.ref()}, Structure: sdmx.ParseRef(l.DataStructure)}
}

func structurePath(dir, kind string) string { return filepath.Join(dir, "structures", kind+".xml") }

func readIndex(dir string) (i index, err error) {
	err = jsonfile.Read(filepath.Join(dir, indexFile), &i)
	if err == nil && i.Format != format {
		err = fmt.Errorf("%s has format %d; upgrade etl", filepath.Join(dir, indexFile), i.Format)
	}
	return i, err
}

// mirrored is a flow in the mirror.
type mirrored struct {
	record
	folder string
	code   string // of its dataset, once a conversion has assigned it
	stamp  string // the sizes and times of its files
}

// readMirrored fails unless the flow's folder is whole.
func readMirrored(folder string) (mirrored, error) {
	var r record
	if err := jsonfile.Read(filepath.Join(folder, recordFile), &r); err != nil {
		return mirrored{}, err
	}
	if !strings.HasPrefix(r.Data, "data.") || filepath.Base(r.Data) != r.Data {
		return mirrored{}, fmt.Errorf("%s names no data file", filepath.Join(folder, recordFile))
	}
	data, dataErr := os.Stat(filepath.Join(folder, r.Data))
	structure, structureErr := os.Stat(filepath.Join(folder, structureFile))
	if err := cmp.Or(dataErr, structureErr); err != nil {
		return mirrored{}, err
	}
	stamp := fmt.Sprint(data.Size(), data.ModTime().UnixNano(), structure.Size(), structure.ModTime().UnixNano())
	return mirrored{record: r, folder: folder, stamp: stamp}, nil
}

// subfolders lists those that are not hidden; a folder that is missing has none.
func subfolders(dir string) (names []string, err error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if entry.IsDir() && entry.Name()[0] != '.' {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

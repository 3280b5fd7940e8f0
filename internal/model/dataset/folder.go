package dataset

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/platform/jsonfile"
	"github.com/etl/etl/internal/platform/store"
)

// IndexFile is the file that makes a folder a dataset.
const IndexFile = "index.json"

// format is the version of the etl key of index.json. A dataset in another is rebuilt.
const format = 1

// about is what both the index and each sidecar say of the dataset.
type about struct {
	Channel   string `json:"channel"`
	Namespace string `json:"namespace"`
	Version   string `json:"version"`
	ShortName string `json:"short_name"`
	meta.Dataset
	IsPublic       bool   `json:"is_public"`
	Sample         bool   `json:"sample,omitempty"`
	SourceChecksum string `json:"source_checksum"`
}

type index struct {
	about
	ETL struct {
		Format int `json:"format"`
		Manifest
		// Checksum is the hash of Manifest. Later runs trust the manifest, so they must notice an edit to it.
		Checksum string `json:"seal"`
		Sidecars []File `json:"sidecars,omitempty"` // one for each table
	} `json:"etl"`
}

// sidecar is a table's <name>.meta.json.
type sidecar struct {
	ShortName   string                 `json:"short_name"`
	Title       string                 `json:"title,omitempty"`
	Description string                 `json:"description,omitempty"`
	Dataset     about                  `json:"dataset"`
	PrimaryKey  []string               `json:"primary_key"`
	Dimensions  []meta.Dimension       `json:"dimensions,omitempty"`
	Fields      map[string]meta.Column `json:"fields"`
}

// Document is a metadata file with its content.
type Document struct {
	File
	Text []byte
}

// Documents renders the metadata files. The last is the index, whose hash covers everything.
func (m *Manifest) Documents() []Document {
	var idx index
	idx.about = about{m.URI.Channel(), m.URI.Namespace(), m.URI.Version(), m.URI.Name(), m.Meta, !m.Private, m.Sample, m.Key}
	idx.ETL.Format, idx.ETL.Manifest = format, m.Bare()
	idx.ETL.Checksum = checksum(idx.ETL.Manifest)
	var docs []Document
	for _, t := range m.Tables {
		key := append([]string{}, t.PrimaryKey...) // so that no key is written as [], and not as null
		s := sidecar{t.Name, t.Title, t.Description, idx.about, key, t.Dimensions, map[string]meta.Column{}}
		for _, c := range t.Columns {
			s.Fields[c.Name] = c.Meta
		}
		docs = append(docs, document(t.Name+SidecarSuffix, s))
		idx.ETL.Sidecars = append(idx.ETL.Sidecars, docs[len(docs)-1].File)
	}
	return append(docs, document(IndexFile, idx))
}

func document[T index | sidecar](name string, content T) Document {
	text := jsonfile.Text(content)
	return Document{File{name, store.Sum(text)}, text}
}

func checksum(m Manifest) string {
	text, _ := json.Marshal(m) // always encodes
	return store.Sum(text).MD5
}

// Dir is the folder of a step's output under the data folder.
func Dir(data string, u dag.URI) string { return filepath.Join(data, filepath.FromSlash(u.Output())) }

// LoadBare reads the index alone, which gives the manifest without metadata.
// A dataset that was never built is an error that matches fs.ErrNotExist.
func LoadBare(dir string) (*Manifest, error) {
	idx, err := readOneBuild(dir, loadIndex)
	if err != nil {
		return nil, err
	}
	return &idx.ETL.Manifest, nil
}

func loadIndex(dir string) (*index, error) {
	path := filepath.Join(dir, IndexFile)
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var idx index
	if err := json.Unmarshal(text, &idx); err != nil || !idx.intact() {
		return nil, fmt.Errorf("%s was altered, or written by another program; 'etl run' rebuilds it", path)
	}
	return &idx, nil
}

func (idx *index) intact() bool {
	own := idx.ETL
	return own.Format == format && own.Checksum == checksum(own.Manifest) && len(own.Sidecars) == len(own.Tables)
}

// Load reads a built dataset's manifest with its metadata, and no table.
func Load(dir string) (*Manifest, error) { return readOneBuild(dir, load) }

func load(dir string) (*Manifest, error) {
	idx, err := loadIndex(dir)
	if err != nil {
		return nil, err
	}
	m := &idx.ETL.Manifest
	m.Meta, m.Private, m.Sample = idx.Dataset, !idx.IsPublic, idx.Sample
	for i, file := range idx.ETL.Sidecars {
		path := filepath.Join(dir, file.Name)
		text, err := os.ReadFile(path)
		var s sidecar
		if err != nil || store.Sum(text) != file.Blob || json.Unmarshal(text, &s) != nil {
			return nil, fmt.Errorf("%s is missing or was altered; 'etl run' rewrites it", path)
		}
		t := &m.Tables[i]
		t.Title, t.Description, t.Dimensions = s.Title, s.Description, s.Dimensions
		for j := range t.Columns {
			t.Columns[j].Meta = s.Fields[t.Columns[j].Name]
		}
	}
	return m, nil
}

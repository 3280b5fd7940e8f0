package history

import (
	"encoding/json"
	"time"
)

// metadata is metadata.json, in schema 1 of sdmxflow, which refuses any other field.
type metadata struct {
	SchemaVersion int `json:"schema_version"`
	selection
	DatasetID         string    `json:"dataset_id"`
	CreatedAt         time.Time `json:"created_at"`
	LastFetchedAt     time.Time `json:"last_fetched_at"`
	LastUpdatedAt     time.Time `json:"last_updated_at"`
	LastUpdatedDataAt time.Time `json:"last_updated_data_at,omitzero"`
	Files             struct {
		Datasets struct {
			CSV     string `json:"csv"`
			Parquet string `json:"parquet,omitempty"`
		} `json:"datasets"`
		Codelists map[string]string `json:"codelists"`
	} `json:"files"`
	Versions  []version       `json:"versions"`
	Codelists []codelistEntry `json:"codelists"`
}

// selection keeps the key and parameters as they were written, in any JSON type.
type selection struct {
	AgencyID string                     `json:"agency_id"`
	Key      json.RawMessage            `json:"key,omitempty"`
	Params   map[string]json.RawMessage `json:"params,omitzero"`
}

type version struct {
	selection
	CreatedAt         time.Time `json:"created_at"`
	LastUpdatedAt     time.Time `json:"last_updated_at"`
	LastUpdatedDataAt time.Time `json:"last_updated_data_at"`
	Dataset           struct {
		RowsAppended      int64  `json:"rows_appended"`
		LastUpdatedColumn string `json:"last_updated_column"`
	} `json:"dataset"`
	HTTP struct {
		URL        string            `json:"url,omitempty"`
		StatusCode int               `json:"status_code,omitempty"`
		Headers    map[string]string `json:"headers,omitzero"`
	} `json:"http"`
}

type codelistEntry struct {
	ID       string            `json:"codelist_id"`
	Path     string            `json:"codelist_path"`
	Type     string            `json:"codelist_type"`
	Kind     string            `json:"codelist_kind"`
	Labels   map[string]string `json:"codelist_labels"`
	Column   string            `json:"column_name"`
	Position int               `json:"column_pos"` // from 1, after last_updated
}

// newest returns the highest last_updated so far. In a folder from sdmxflow it need not be the last.
func (m *metadata) newest() (t time.Time) {
	for _, v := range m.Versions {
		if v.LastUpdatedDataAt.After(t) {
			t = v.LastUpdatedDataAt
		}
	}
	return t
}

// stampText spells a time as the last_updated column does.
func stampText(t time.Time) string {
	if t.IsZero() {
		return "None"
	}
	return t.UTC().Format(time.RFC3339)
}

func now() time.Time { return time.Now().UTC().Truncate(time.Second) }

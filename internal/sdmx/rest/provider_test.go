package rest

import (
	"bytes"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/etl/etl/internal/platform/workspace"
)

func TestEveryBuiltInProviderOpens(t *testing.T) {
	for _, id := range IDs(nil) {
		text, _ := providerFiles.ReadFile("providers/" + id + ".yml")
		decoder := yaml.NewDecoder(bytes.NewReader(text))
		decoder.KnownFields(true)
		if err := decoder.Decode(new(known)); err != nil {
			t.Errorf("%s: %v", id, err)
		}
		for _, api := range []string{"v1", "v2"} {
			if _, err := Open(id, nil, workspace.Provider{API: api}, nil); err != nil {
				t.Error(err)
			}
		}
	}
}

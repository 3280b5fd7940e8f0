package rest

import (
	"bytes"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/etl/etl/internal/platform/workspace"
)

func TestEveryBuiltInProviderOpens(t *testing.T) {
	decoder := yaml.NewDecoder(bytes.NewReader(providersYAML))
	decoder.KnownFields(true)
	var providers map[string]known
	if err := decoder.Decode(&providers); err != nil || len(providers) == 0 {
		t.Fatalf("providers.yml gave %d providers: %v", len(providers), err)
	}
	for id := range providers {
		for _, api := range []string{"v1", "v2"} {
			if _, err := Open(id, nil, workspace.Provider{API: api}, nil); err != nil {
				t.Error(err)
			}
		}
	}
}

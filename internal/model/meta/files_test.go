package meta

import (
	"strings"
	"testing"

	"github.com/etl/etl/internal/platform/jinja"
)

func TestPlaceholdersAreFilledOrRefused(t *testing.T) {
	spec := parse(t, `tables:
  trips:
    variables:
      fare: {title: Bus fare, unit: "pesos of {BASE}", description_short: "Read on {date_accessed} for the {YEAR} edition."}
      night: {title: "{tables.trips.variables.fare.title} at night"}
`)
	facts := Facts{Version: "2025-03-01", DateAccessed: "2025-02-27"}
	if _, err := spec.Filled(facts); err == nil || !strings.Contains(err.Error(), "m.yml:4: {BASE} has no value") {
		t.Fatalf("got %v", err)
	}
	spec.Parameters = map[string]Parameter{"BASE": {Value: new("2019")}}
	filled, err := spec.Filled(facts)
	if err != nil {
		t.Fatal(err)
	}
	columns := filled.Tables["trips"].Variables
	wantJSON(t, columns["fare"], `{"title":"Bus fare","unit":"pesos of 2019","description_short":"Read on 2025-02-27 for the 2025 edition."}`)
	wantJSON(t, columns["night"], `{"title":"Bus fare at night"}`)
}

func TestNoLayerLosesARestriction(t *testing.T) {
	const restricted = "dataset: {non_redistributable: true}"
	files := FilesOf("steps/x")
	for name, texts := range map[string]map[string][]byte{
		"in the override":   {files.Own: []byte("dataset: {non_redistributable: false}"), files.Override: []byte(restricted)},
		"override alone":    {files.Override: []byte(restricted)},
		"under an override": {files.Own: []byte(restricted), files.Override: []byte("dataset: {title: Other}")},
		"a shared definition": {
			files.Own: []byte("dataset: {non_redistributable: '{definitions.closed}'}"), files.Shared: []byte("definitions: {closed: true}"),
		},
	} {
		spec, err := files.Parse(texts)
		if err != nil || spec.Dataset.Redistributable() {
			t.Errorf("%s: got %+v, %v", name, spec, err)
		}
	}
	// A shared file cannot restrict, and must say so even to a step that has no metadata of its own.
	for _, texts := range []map[string][]byte{
		{files.Shared: []byte(restricted), files.Own: []byte("dataset: {title: Own}")},
		{files.Shared: []byte(restricted)},
	} {
		if _, err := files.Parse(texts); err == nil || !strings.Contains(err.Error(), `shared.meta.yml:1: unknown key "dataset"`) {
			t.Errorf("got %v", err)
		}
	}
}

func TestAsValueGivesANumberOrNothing(t *testing.T) {
	spec := parse(t, `definitions:
  common:
    presentation:
      grapher_config:
        note: << 90 >>
        yAxis: {min: "<% if age == '0' %><< 90.5 | as_value >><% endif %>"}
`)
	for age, want := range map[string]string{"0": `{"min":90.5}`, "5": `{}`} {
		values := jinja.Values{}
		jinja.Set(values, "age", age)
		c, err := spec.Common.Rendered(&jinja.Cache{}, values)
		if err != nil {
			t.Fatal(err)
		}
		wantJSON(t, c, `{"presentation":{"grapher_config":{"note":"90","yAxis":`+want+`}}}`)
	}
}

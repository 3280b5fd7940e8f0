package meta

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/etl/etl/internal/platform/jinja"
)

func parse(t *testing.T, text string) *Spec {
	t.Helper()
	spec, err := ParseSpec("m.yml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return spec
}

func wantJSON(t *testing.T, c Column, want string) {
	t.Helper()
	if got, err := json.Marshal(c); err != nil || string(got) != want {
		t.Errorf("got  %s, %v\nwant %s", got, err, want)
	}
}

func TestDefinitionsAreExpanded(t *testing.T) {
	spec := parse(t, `
definitions:
  what: deaths
  title: "Daily {definitions.what}"
  notes: [one, two]
  common: {unit: ''}
tables:
  t:
    variables:
      v:
        title: "{definitions.title}, by sex"
        description_key: [{definitions.notes}, three]
        display: {zeroDay: 2020-01-21, tolerance: 5}
    checks:
      - not_null: v
`)
	wantJSON(t, spec.Common.With(spec.Tables["t"].Variables["v"]),
		`{"title":"Daily deaths, by sex","unit":"","description_key":["one","two","three"],"display":{"tolerance":5,"zeroDay":"2020-01-21"}}`)
	lines := []int{spec.Line("tables", "t", "variables", "v"), spec.Line("tables", "t", "primary_key"), spec.CheckLine("t", 0)}
	if !slices.Equal(lines, []int{10, 8, 15}) {
		t.Errorf("got lines %v", lines)
	}
}

func TestMistakesNameTheirLine(t *testing.T) {
	const check = "tables: {t: {checks: [\n%s]}}"
	for text, want := range map[string]string{
		"dataset:\n  titel: x":                                         "titel",
		"dataset:\n  title: '{definitions.x}'":                         "there is no definitions.x",
		"definitions:\n  a: 'x {definitions.a}'":                       "refers to itself",
		"definitions: {a: [1]}\ndataset: {title: 'x {definitions.a}'}": "must stand alone",
		"dataset:\n  title: '<% if a %>'":                              "not valid Jinja",
		"dataset:\n  title: '<< a | uper >>'":                          "no filter uper",
		fmt.Sprintf(check, "{not_null: a, sql: FROM t}"):               "exactly one of",
		fmt.Sprintf(check, "{range: {column: a}}"):                     "a min or a max",
		fmt.Sprintf(check, "{accepted_values: {column: a}}"):           "a list of values",
	} {
		_, err := ParseSpec("m.yml", []byte(text))
		if err == nil || !strings.HasPrefix(err.Error(), "m.yml:2:") || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestOwnFieldsReplaceInheritedOnesButPresentationMerges(t *testing.T) {
	columns := parse(t, `
tables:
  t:
    variables:
      inherited:
        title: Deaths
        unit: people
        display: {a: 1}
        presentation: {topic: x, grapher_config: {map: true, note: old}}
      own:
        unit: ''
        display: {b: 2}
        presentation: {grapher_config: {note: new}}
`).Tables["t"].Variables
	wantJSON(t, columns["inherited"].With(columns["own"]),
		`{"title":"Deaths","unit":"","display":{"b":2},"presentation":{"grapher_config":{"map":true,"note":"new"},"topic":"x"}}`)
}

func TestInheritCitesEveryOriginAndKeepsOnlyWhatIsAgreed(t *testing.T) {
	a := Column{Title: "A", Unit: new("t"), ProcessingLevel: "major", Origins: []Origin{{Producer: "P"}}}
	b := Column{Title: "B", Unit: new("t"), ProcessingLevel: "minor", Origins: []Origin{{Producer: "P"}, {Producer: "Q"}}}
	const cited = `"processing_level":"major","origins":[{"producer":"P"},{"producer":"Q"}]}`
	for _, from := range [][]Column{{a, b}, {b, a}} {
		wantJSON(t, Inherit(from, true), `{"unit":"t",`+cited)
		wantJSON(t, Inherit(from, false), `{`+cited)
	}
}

func TestRenderedReachesEveryTextAndLeavesTheOriginal(t *testing.T) {
	c := Column{
		Title: "<< sex >>", Unit: new("per <<sex>>"), Description: "1 << 2", DescriptionKey: Texts{"<< sex >>"},
		Display: Object{"names": json.RawMessage(`[{"name":"<< sex >>"},1,null]`)},
	}
	values := jinja.Values{}
	jinja.Set(values, "sex", "male")
	filled, err := c.Rendered(new(jinja.Cache), values)
	if err != nil {
		t.Fatal(err)
	}
	got := []string{filled.Title, *filled.Unit, filled.Description, filled.DescriptionKey[0], string(filled.Display["names"])}
	if !slices.Equal(got, []string{"male", "per male", c.Description, "male", `[{"name":"male"},1,null]`}) {
		t.Errorf("got %q", got)
	}
	if *c.Unit != "per <<sex>>" || c.DescriptionKey[0] != "<< sex >>" {
		t.Errorf("the original became %+v", c)
	}
}

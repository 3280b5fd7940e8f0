package regions

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/etl/etl/internal/platform/duck"
)

// sampleWorld has a few countries, and made-up populations for the year 2000.
const sampleWorld = `
CREATE TABLE regions AS SELECT *, code[:2] AS iso_alpha2, code AS iso_alpha3, []::VARCHAR[] AS member_of FROM (VALUES
	('NOR', 'Norway', 'country', 'Europe', [], []),
	('CZE', 'Czechia', 'country', 'Europe', ['Czech Republic'], []),
	('CSK', 'Czechoslovakia', 'country', 'Europe', [], ['CZE']),
	('CIV', 'Cote d''Ivoire', 'country', 'Africa', ['Ivory Coast'], []),
	('TCD', 'Chad', 'country', 'Africa', [], []),
	('X_EUR', 'Europe', 'continent', NULL, [], []),
	('Y_AFR', 'Africa', 'continent', NULL, [], [])
) r(code, name, region_type, continent, aliases, successors);
CREATE TABLE population AS FROM (VALUES ('Chad', 2000, 10), ('Cote d''Ivoire', 2000, 30)) p(country, year, population)`

func open(t *testing.T) (*duck.Conn, *Atlas) {
	t.Helper()
	conn, err := duck.Open(t.Context(), duck.Options{Threads: 1})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	if err := conn.Exec(t.Context(), sampleWorld+"; CREATE MACRO "+IfNumber+IfNumberMacro); err != nil {
		t.Fatal(err)
	}
	atlas, err := LoadAtlas(t.Context(), conn, "regions")
	if err != nil {
		t.Fatal(err)
	}
	return conn, atlas
}

// aggregate returns "country year v" for the result of a on rows of (country, year, v, w).
func aggregate(t *testing.T, conn *duck.Conn, atlas *Atlas, a Aggregation, rows string) ([]string, error) {
	query, err := a.SQL(Setting{
		Table:      "(FROM (VALUES " + rows + ") t(country, year, v, w))",
		Year:       "year",
		Names:      &Harmonizer{Atlas: atlas},
		Population: func() (string, error) { return "population", nil },
	})
	if err != nil {
		return nil, err
	}
	return conn.Strings(t.Context(), "SELECT concat_ws(' ', country, year, ifnull(v::DOUBLE::VARCHAR, 'null')) FROM "+query+" ORDER BY 1")
}

func TestLookupIgnoresOnlyWhatNeverTellsCountriesApart(t *testing.T) {
	_, atlas := open(t)
	for raw, want := range map[string]string{
		" CÔTE  D’IVOIRE ": "Cote d'Ivoire", "czech republic": "Czechia", "NO": "Norway", "NOR": "Norway",
		"no": "", "nor": "", "Czech": "", "": "",
	} {
		if got, found := atlas.Lookup(raw); got != want || found != (want != "") {
			t.Errorf("%q: got %q, want %q", raw, got, want)
		}
	}
}

func TestHarmonizerPrefersTheStepsMappingAndReportsAllUnknownNames(t *testing.T) {
	_, atlas := open(t)
	h := &Harmonizer{Atlas: atlas, Stem: "steps/a", Mapping: map[string]string{"NO": "North", "Blank": ""}, Excluded: []string{"Other"}}
	if got := h.Harmonize("NO"); got != "North" || h.Err() != nil {
		t.Errorf("got %q, %v", got, h.Err())
	}
	h.Harmonize("Other")
	if err := h.Err(); err == nil || !strings.Contains(err.Error(), "WHERE NOT is_excluded") {
		t.Errorf("an excluded name that was not dropped gave %v", err)
	}
	for _, raw := range []string{"Norwey", "Blank", "Norwey"} {
		h.Harmonize(raw)
	}
	var unknown *UnknownNames
	if !errors.As(h.Err(), &unknown) || !slices.Equal(unknown.Names, []string{"Blank", "Norwey"}) {
		t.Fatalf("got %v", h.Err())
	}
	if !strings.Contains(unknown.Error(), `"Norwey"  maybe Norway`) {
		t.Errorf("got %v", unknown)
	}
}

func TestBadCountryFilesNameTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"a\": \"b\",\n}":           "f.json:3: invalid character",
		"{\n\"a\": 1}":                  "f.json:2: unexpected number",
		"{\"a\": \"b\",\n\"a\": \"c\"}": `f.json:2: "a" is mapped to both "b" and "c"`,
	} {
		var mapping map[string]string
		if err := ParseJSON("f.json", []byte(text), &mapping); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestAggregatesAndCoverage(t *testing.T) {
	conn, atlas := open(t)
	const (
		both     = `('Chad', 2000, 2, 1), ('Cote d''Ivoire', 2000, 6, 3), ('Africa', 2000, 99, 1)`
		onlyChad = `('Chad', 2000, 2, 1), ('Cote d''Ivoire', 2000, NULL, 3)`
	)
	v := []string{"v"}
	covered := func(c Coverage) Aggregation { return Aggregation{Sum: v, Coverage: c} }
	for name, c := range map[string]struct {
		a          Aggregation
		rows, want string
	}{
		"a sum replaces the provider's": {Aggregation{Sum: v}, both, "8.0"},
		"mean":                          {Aggregation{Mean: v}, both, "4.0"},
		"weighted mean":                 {Aggregation{WeightedMean: map[string]string{"v": "w"}}, both, "5.0"},
		"a pattern":                     {Aggregation{WeightedMean: map[string]string{"*": "w"}}, both, "5.0"},
		"a null has no weight":          {Aggregation{WeightedMean: map[string]string{"v": "w"}}, onlyChad, "2.0"},
		"a removed member":              {Aggregation{Sum: v, Custom: map[string]Adjustment{"Africa": {Remove: []string{"Chad"}}}}, both, "6.0"},
		"too many nulls":                {covered(Coverage{MaxNulls: new(0.0)}), onlyChad, "null"},
		"just enough countries":         {covered(Coverage{MaxFracNulls: new(0.5)}), onlyChad, "2.0"},
		"just enough people":            {covered(Coverage{MinFracPopulation: new(0.25)}), onlyChad, "2.0"},
		"too few people":                {covered(Coverage{MinFracPopulation: new(0.26)}), onlyChad, "null"},
		"a needed member is null":       {covered(Coverage{MustHave: map[string][]string{"Africa": {"Cote d'Ivoire"}}}), onlyChad, "null"},
	} {
		c.a.Regions = []string{"Africa"}
		got, err := aggregate(t, conn, atlas, c.a, c.rows)
		if err != nil || len(got) != 3 || got[0] != "Africa 2000 "+c.want {
			t.Errorf("%s: got %q, %v; want %s", name, got, err, c.want)
		}
	}
}

func TestDoubtfulAggregatesAreRefused(t *testing.T) {
	conn, atlas := open(t)
	const chad = `('Chad', 2000, 1, 1)`
	sum := Aggregation{Sum: []string{"v"}}
	adding := func(names ...string) Aggregation {
		return Aggregation{Sum: sum.Sum, Custom: map[string]Adjustment{"Mine": {Add: names}}}
	}
	for want, c := range map[string]struct {
		a    Aggregation
		rows string
	}{
		"in no region: Atlantis":       {sum, `('Atlantis', 2000, 1, 1)`},
		"would count twice: Chad 2000": {sum, chad + ", " + chad},
		"Czechoslovakia and Czechia":   {sum, `('Czechia', 1990, 1, 1), ('Czechoslovakia', 1990, 1, 1)`},
		"missing from World: Atlantis": {adding("Atlantis"), `('Atlantis', 2000, 1, 1)`},
		"nor in the data: Tchad":       {adding("Tchad"), chad},
		"contains itself":              {adding("Mine"), chad},
		"v is used twice":              {Aggregation{Sum: sum.Sum, Mean: sum.Sum}, chad},
		"needs two columns":            {Aggregation{Ratio: map[string][]string{"r": {"v"}}}, chad},
		"except has no effect":         {Aggregation{Sum: sum.Sum, Except: []string{"w"}}, chad},
		"70 is no share":               {Aggregation{Sum: sum.Sum, Coverage: Coverage{MaxFracNulls: new(70.0)}}, chad},
	} {
		if _, err := aggregate(t, conn, atlas, c.a, c.rows); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

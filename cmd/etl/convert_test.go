package main

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/etl/etl/internal/testkit"
	"github.com/etl/etl/internal/testkit/providertest"
)

type convertedSeries struct {
	Code, Name   string
	Dimensions   []string
	Attributes   map[string]string
	Observations [][]json.RawMessage
}

type convertedDataset struct {
	Code   string
	Order  []string                     `json:"dimensions_codes_order"`
	Labels map[string]string            `json:"dimensions_labels"`
	Values map[string]map[string]string `json:"dimensions_values_labels"`
	series []convertedSeries
}

// converted reads a dataset, and checks the rules of DBnomics' validator that need no JSON Schema.
func (a *agency) converted(code string) convertedDataset {
	a.t.Helper()
	d := parsedJSON[convertedDataset](a.t, a.read("dst/"+code+"/dataset.json"))
	if d.Code != code || len(d.Labels) != len(d.Order) || len(d.Values) != len(d.Order) {
		a.t.Errorf("dataset.json is %+v", d)
	}
	codes := map[string]bool{}
	for line := range strings.Lines(a.read("dst/" + code + "/series.jsonl")) {
		s := parsedJSON[convertedSeries](a.t, line)
		header, rows := s.Observations[0], s.Observations[1:]
		if codes[s.Code] || len(s.Dimensions) != len(d.Order) || string(header[0])+string(header[1]) != `"PERIOD""VALUE"` {
			a.t.Fatalf("series %.300s", line)
		}
		for i, row := range rows {
			if len(row) != len(header) || i > 0 && string(row[0]) <= string(rows[i-1][0]) || row[1][0] == '"' && string(row[1]) != `"NA"` {
				a.t.Fatalf("series %s has the row %s", s.Code, row)
			}
		}
		codes[s.Code], s.Observations = true, rows
		d.series = append(d.series, s)
	}
	return d
}

func (d convertedDataset) totals() (observations int, sum float64) {
	for _, s := range d.series {
		for _, row := range s.Observations {
			var value float64
			_ = json.Unmarshal(row[1], &value) // NA adds nothing
			observations, sum = observations+1, sum+value
		}
	}
	return observations, sum
}

type treeNode struct {
	Code     string
	Children []treeNode
}

func treePaths(prefix string, nodes []treeNode) (paths []string) {
	for _, n := range nodes {
		if paths = append(paths, treePaths(prefix+n.Code+"/", n.Children)...); n.Children == nil {
			paths = append(paths, prefix+n.Code)
		}
	}
	return paths
}

func (a *agency) wantTree(want ...string) {
	a.t.Helper()
	if got := treePaths("", parsedJSON[[]treeNode](a.t, a.read("dst/category_tree.json"))); !slices.Equal(got, want) {
		a.t.Errorf("the tree is %q, want %q", got, want)
	}
}

func TestConvertCorpus(t *testing.T) {
	corpus := func(name string) []byte {
		text, err := os.ReadFile(testkit.Corpus(t, "sdmx", name))
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	type entry struct {
		File, Structure string
		Expected        struct {
			Observations int
			Sum          float64
		}
	}
	entries := parsedJSON[[]entry](t, string(corpus("expected.json")))
	for _, c := range []struct{ provider, agency, id, file, place string }{
		{"INSEE", "FR1", "IPI-2010-A21", "insee/IPI-2010-A21.xml", "PRODUCTION-ENT/INDUSTRIE-CONST/PRODUCTION-IND/IPI-2010/"},
		{"ECB", "ECB", "EXR", "ecb/EXR-M.USD.EUR.SP00.A.xml", ""},
		{"ISTAT", "IT1", "22_289", "istat/22_289.xml", ""},
		{"ISTAT", "IT1", "47_850", "istat/47_850.xml", ""},
	} {
		t.Run(c.id, func(t *testing.T) {
			e := entries[slices.IndexFunc(entries, func(e entry) bool { return e.File == c.file })]
			a := newAgency(t, providertest.Flow{Agency: c.agency, ID: c.id, Structure: corpus(e.Structure), Data: corpus(e.File)})
			a.PutList("categorisation", corpus(e.Structure))
			a.PutList("categoryscheme", corpus(e.Structure))
			if c.provider == "INSEE" {
				a.PutList("dataflow", corpus("insee/dataflows.xml"))
			}
			a.run(0, a.downloadCommand(c.provider, "--id", c.id))
			a.run(0, a.convertCommand())
			d := a.converted(c.id)
			if n, sum := d.totals(); n != e.Expected.Observations || math.Abs(sum-e.Expected.Sum) > 1e-9*sum {
				t.Errorf("got %d observations that sum to %v, want %+v", n, sum, e.Expected)
			}
			a.wantTree(c.place + c.id)
			if s := d.series[0]; c.provider == "INSEE" && (s.Code != "A.B.BRUT" || s.Attributes["IDBANK"] == "" || s.Name != s.Attributes["TITLE"] || d.Values["FREQ"]["M"] != "Monthly") {
				t.Errorf("got %s, %q, %v and %v", s.Code, s.Name, s.Attributes, d.Values["FREQ"])
			}
		})
	}
}

func TestConvertStrictFlagsCostLabelsAndNoData(t *testing.T) {
	for _, c := range []struct {
		flag, ref        string
		concept, country string // the labels of a strict run
	}{
		{"--strict-structure-refs", `<s:Structure><Ref id="jobs" agencyID="TEST" version="1.0"`, "", ""},
		{"--strict-codelist-refs", `<Ref id="CL_GEO" agencyID="TEST" version="1.0"`, "Reporting country", ""},
		{"--strict-concept-identity-refs", `<Ref id="geo" maintainableParentID="CONCEPTS" maintainableParentVersion="1.0" agencyID="TEST"`, "", "Germany"},
	} {
		for _, miss := range [][2]string{{"1.0", "1.1"}, {"TEST", "ELSE"}} {
			t.Run(c.flag+"/"+miss[1], func(t *testing.T) {
				a := newAgency(t)
				a.flow.Structure = []byte(strings.Replace(string(a.flow.StructureXML("M")), c.ref, strings.Replace(c.ref, miss[0], miss[1], 1), 1))
				a.Put(a.flow)
				a.run(0, a.downloadCommand("ILO"))
				others := slices.DeleteFunc([]string{"--strict-structure-refs", "--strict-codelist-refs", "--strict-concept-identity-refs", "--strict-dataflow-refs"},
					func(flag string) bool { return flag == c.flag })
				for _, flags := range [][]string{nil, others} {
					out := a.run(0, a.convertCommand(flags...))
					if d := a.converted("jobs"); d.Labels["geo"] != "Reporting country" || d.Values["geo"]["DE"] != "Germany" || !strings.Contains(out.stderr, "; using TEST:") {
						t.Errorf("%q: got %v and %v\n%s", flags, d.Labels, d.Values, out.stderr)
					}
				}
				lenient := a.read("dst/jobs/series.jsonl")
				out := a.run(0, a.convertCommand(c.flag))
				if d := a.converted("jobs"); d.Labels["geo"] != c.concept || d.Values["geo"]["DE"] != c.country || !strings.Contains(out.stderr, "no exact match") {
					t.Errorf("got %v and %v\n%s", d.Labels, d.Values, out.stderr)
				}
				if a.read("dst/jobs/series.jsonl") != lenient {
					t.Error("the series changed")
				}
			})
		}
	}
}

func TestConvertLeavesLabelsEmptyWhereAReferenceIsMissing(t *testing.T) {
	a := newAgency(t)
	a.flow.Structure = []byte(strings.NewReplacer(`<s:Codelist id="CL_GEO"`, `<s:Codelist id="GONE"`, `<s:Concept id="sex"`, `<s:Concept id="gone"`).Replace(string(a.flow.StructureXML("M"))))
	a.Put(a.flow)
	a.run(0, a.downloadCommand("ILO"))
	out := a.run(0, a.convertCommand())
	d := a.converted("jobs")
	if n, _ := d.totals(); n != 20 || d.Labels["sex"] != "" || len(d.Values["geo"]) > 0 || d.Values["sex"]["F"] != "Females" || strings.Count(out.stderr, "is not in the structure message") != 2 {
		t.Errorf("got %v and %v\n%s", d.Labels, d.Values, out.stderr)
	}
}

func TestConvertStrictDataflowRefsFailTheTree(t *testing.T) {
	a := newAgency(t, providertest.Example("loose"))
	categories := []byte(`<Structure xmlns="http://www.sdmx.org/resources/sdmxml/schemas/v2_1/message"><Structures>
<CategorySchemes><CategoryScheme id="TOPICS" agencyID="TEST" version="1.0">
  <Category id="ECO"><Category id="ALL"/></Category><Category id="SOC"><Category id="ALL"/></Category>
</CategoryScheme></CategorySchemes>
<Categorisations><Categorisation id="C1" agencyID="TEST" version="1.0">
  <Source><Ref id="jobs" agencyID="TEST" version="0.9" class="Dataflow"/></Source>
  <Target><Ref id="SOC.ALL" maintainableParentID="TOPICS" maintainableParentVersion="1.0" agencyID="TEST" class="Category"/></Target>
</Categorisation></Categorisations></Structures></Structure>`)
	a.PutList("categoryscheme", categories)
	a.PutList("categorisation", categories)
	a.run(0, a.downloadCommand("ILO"))
	out := a.run(1, a.convertCommand("--strict-dataflow-refs"))
	if _, written := a.files("dst")["category_tree.json"]; written || !strings.Contains(out.stderr, "failed: category_tree.json: categorisation TEST:C1(1.0) names the dataflow TEST:jobs(0.9)") {
		t.Error(out.stderr)
	}
	a.converted("jobs")
	a.run(0, a.convertCommand())
	a.wantTree("SOC/ALL/jobs", "loose")
}

func TestConvertNormalisesPeriodsAndValues(t *testing.T) {
	twice := providertest.Example("twice")
	twice.Rows = [][]string{{"F", "DE", "2020-M01", "1", ""}, {"F", "DE", "2020-01", "2", ""}}
	a := newAgency(t, twice)
	a.flow.Rows = [][]string{
		{"A.B", "C", "2025-M10", "+1.50", ""}, {"A.B", "C", "2025M9", ".5", "say \"p\"\n"}, {"A.B", "C", "2025-11", "NaN", ""},
		{"A", "B.C", "2011Q1", "007", ""}, {"A", "B.C", "2011-Q2", "12345678901234567890.10", ""}, {"A", "B.C", "2011-Q3", "1E3", ""},
	}
	a.Put(a.flow)
	a.run(0, a.downloadCommand("ILO"))
	if out := a.run(1, a.convertCommand()); !strings.Contains(out.stderr, `failed: twice: series "F.DE" has two observations for 2020-01`) {
		t.Error(out.stderr)
	}
	want := `{"code":"A.B%2EC","dimensions":["A","B.C"],"observations":[["PERIOD","VALUE","OBS_FLAG"],["2011-Q1",7,""],["2011-Q2",12345678901234567890.10,""],["2011-Q3",1000,""]]}
{"code":"A%2EB.C","dimensions":["A.B","C"],"observations":[["PERIOD","VALUE","OBS_FLAG"],["2025-09",0.5,"say \"p\"\n"],["2025-10",1.5,""],["2025-11","NA",""]]}
`
	if got := a.read("dst/jobs/series.jsonl"); got != want {
		t.Error(got)
	}
	a.wantTree("jobs")
}

// The rows are shuffled, and fill several batches, so series span their edges.
func TestConvertGathersScatteredSeries(t *testing.T) {
	a := newAgency(t)
	random := rand.New(rand.NewPCG(5, 2))
	a.flow.Attributes, a.flow.Rows = []providertest.Component{{ID: "UNIT"}, {ID: "NOTE"}}, nil
	want := map[string]string{}
	for s := range 300 {
		geo := fmt.Sprint("G", s)
		for year := range 1 + random.IntN(500) {
			row := []string{"F", geo, fmt.Sprint(1500 + year), fmt.Sprint(random.IntN(1e6)), "unit " + geo, ""}
			if s == 299 && year == 0 {
				row[5] = "once"
			}
			a.flow.Rows = append(a.flow.Rows, row)
			want["F."+geo] += fmt.Sprintf("[%q %s %q]", row[2], row[3], row[5])
		}
	}
	a.flow.Rows = append(a.flow.Rows, []string{"F", "G299", "2100", "0", "unit G299", ""})
	want["F.G299"] += `["2100" 0 ""]`
	// The structure calls both series attributes, which is untrue of NOTE.
	a.flow.Structure = []byte(strings.ReplaceAll(string(a.flow.StructureXML("M")), `<s:PrimaryMeasure><Ref id="OBS_VALUE"/></s:PrimaryMeasure>`, `<s:Dimension><Ref id="geo"/></s:Dimension>`))
	a.Put(a.flow)
	a.run(0, a.downloadCommand("ILO"))
	a.run(0, a.convertCommand())
	d := a.converted("jobs")
	for _, s := range d.series {
		got := ""
		for _, row := range s.Observations {
			got += fmt.Sprintf("%s", row)
		}
		if got != want[s.Code] || s.Attributes["UNIT"] != "unit "+s.Dimensions[1] {
			t.Fatalf("%s has %v and %.200s, want %.200s", s.Code, s.Attributes, got, want[s.Code])
		}
	}
	if len(d.series) != len(want) {
		t.Errorf("got %d series", len(d.series))
	}
}

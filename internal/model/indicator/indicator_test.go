package indicator

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/meta"
)

func TestNamesAreDistinctAndSafe(t *testing.T) {
	seen := map[string]string{}
	long := strings.Repeat("x", 300)
	for _, value := range []string{"female", "Female", "<5", ">5", "5", "", " ", "女", "男", "../..", "a b", "a_b", "a__b", long, long + "y"} {
		name := Selector{Column: "deaths", Choices: []Choice{{"sex", value}}}.Name()
		if other, taken := seen[name]; taken || len(name) > 140 || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_-") != "" {
			t.Errorf("%q is named %q (as is %q)", value, name, other)
		}
		seen[name] = value
	}
	// Warehouses' ids and sites' addresses are made from these, so they must never change.
	if seen["deaths__sex_female"] != "female" || seen["deaths__sex_female-f22ae614aa"] != "Female" {
		t.Errorf("got %v", seen)
	}
	if a, b := (Selector{Column: "v", Choices: []Choice{{"a", "X"}, {"b", "y"}}}).Name(), (Selector{Column: "v", Choices: []Choice{{"b", "y"}, {"a", "X"}}}).Name(); a != b {
		t.Errorf("the key's order matters: %s and %s", a, b)
	}
}

func TestTitlesNameEveryDimension(t *testing.T) {
	for title, want := range map[string]string{
		"Deaths":                             "Deaths - Gender: female - Age group: 0-4",
		"Deaths, << sex >>":                  "Deaths, female - Age group: 0-4",
		"Deaths, <<sex>> at << age_group >>": "Deaths, female at 0-4",
	} {
		table := &dataset.Table{Name: "t", Dimensions: []meta.Dimension{{Slug: "sex", Name: "Gender"}}, Columns: []dataset.Column{{Name: "v", Meta: meta.Column{Title: title}}}}
		ind, err := new(Describer).Describe(&dataset.Manifest{URI: "data://grapher/a/1/b"}, table, Selector{Column: "v", Choices: []Choice{{"sex", "female"}, {"age_group", "0-4"}}})
		if err != nil || ind.Meta.Title != want {
			t.Errorf("got %q, want %q", ind.Meta.Title, want)
		}
	}
}

func TestYearsCanCountDays(t *testing.T) {
	for display, want := range map[string]string{
		`{}`:                        "-2",
		`{"zeroDay": "2021-03-01"}`: "-2",
		`{"yearIsDay": true}`:       "2020-01-19",
		`{"timeInterval": "day", "zeroDay": "2021-03-01"}`: "2021-02-27",
	} {
		v := dataset.Column{Name: "v"}
		if err := json.Unmarshal([]byte(display), &v.Meta.Display); err != nil {
			t.Fatal(err)
		}
		table := &dataset.Table{Columns: []dataset.Column{{Name: "country", Type: "VARCHAR"}, {Name: "year", Type: "INTEGER"}, v}}
		ind, err := new(Describer).Describe(&dataset.Manifest{URI: "data://grapher/a/1/b"}, table, Selector{Column: "v"})
		if got := ind.Label(-2); err != nil || got != want {
			t.Errorf("%s: got %s, want %s", display, got, want)
		}
	}
}

// Days would otherwise be charted as years, or counted from another day.
func TestAZeroDayThatIsNoDateIsRefused(t *testing.T) {
	for _, zero := range []string{`"1/3/2021"`, `"2021-3-1"`, `20210301`} {
		v := dataset.Column{Name: "v", Meta: meta.Column{Display: meta.Object{"yearIsDay": []byte("true"), "zeroDay": []byte(zero)}}}
		m := &dataset.Manifest{URI: "data://grapher/a/1/b", Tables: []dataset.Table{{
			PrimaryKey: []string{"country", "year"},
			Columns:    []dataset.Column{{Name: "country", Type: "VARCHAR"}, {Name: "year", Type: "INTEGER"}, v},
		}}}
		_, described := new(Describer).Describe(m, &m.Tables[0], Selector{Column: "v"})
		for _, err := range []error{described, Validate(m, &meta.Spec{})} {
			if err == nil || !strings.Contains(err.Error(), "display.zeroDay is "+zero) {
				t.Errorf("%s: got %v", zero, err)
			}
		}
	}
}

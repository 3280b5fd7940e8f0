package dataset

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/platform/store"
)

// input is a dataset of one table, t, whose one column, v, cites a producer of the dataset's name.
func input(name string) *Manifest {
	column := meta.Column{Title: "Title of " + name, Unit: new("kg"), Origins: []meta.Origin{{Producer: name}}}
	return &Manifest{
		URI:    dag.URI("data://meadow/n/1/" + name),
		Meta:   meta.Dataset{Title: "Dataset " + name},
		Tables: []Table{{Name: "t", Columns: []Column{{Name: "v", Meta: column}}}},
	}
}

func column(name string, kept bool, from ...*Manifest) Column {
	c := Column{Name: name, Lineage: Lineage{Kept: kept}}
	for _, m := range from {
		c.From = append(c.From, Ref{Input: m.URI, Table: "t", Column: "v"})
	}
	return c
}

func describe(t *testing.T, specText string, inputs []*Manifest, columns ...Column) (*Manifest, error) {
	t.Helper()
	spec, err := meta.ParseSpec("b.meta.yml", []byte(specText))
	if err != nil {
		t.Fatal(err)
	}
	built := &Manifest{URI: "data://garden/n/1/b", Tables: []Table{{Name: "out", Columns: columns}}}
	return Describe(built, spec, inputs)
}

func TestColumnsInheritThroughTheirLineage(t *testing.T) {
	a, b := input("a"), input("b")
	m, err := describe(t, "tables: {out: {variables: {named: {title: Own}}}}", []*Manifest{a, b},
		column("kept", true, a), column("named", true, b), column("ratio", false, b, a), column("unknown", false))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, c := range m.Tables[0].Columns {
		line := fmt.Sprintf("%s: %q from", c.Name, c.Meta.Title)
		for _, origin := range c.Meta.Origins {
			line += " " + origin.Producer
		}
		got = append(got, line)
	}
	want := []string{`kept: "Title of a" from a`, `named: "Own" from b`, `ratio: "" from b a`, `unknown: "" from a b`}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if m.Meta.Title != "Dataset b" {
		t.Errorf("the title is %q, and not that of the input with the same name", m.Meta.Title)
	}
}

func TestRestrictionsComeFromAnyInput(t *testing.T) {
	a, b := input("a"), input("b")
	a.Private, a.Sample, a.Meta.NonRedistributable = true, true, new(true)
	m, err := describe(t, "{}", []*Manifest{a, b}, column("v", true, b))
	if err != nil || !m.Private || !m.Sample || m.Meta.Redistributable() {
		t.Fatalf("got %+v, %v", m, err)
	}
	for _, warning := range []string{"Sample data", "do not allow this data to be passed on"} {
		if !strings.Contains(m.Readme([]string{"csv"}), warning) {
			t.Errorf("the README lacks %q:\n%s", warning, m.Readme([]string{"csv"}))
		}
	}
	lifted, err := describe(t, "dataset: {non_redistributable: false}", []*Manifest{a, b}, column("v", true, b))
	if err != nil || !lifted.Meta.Redistributable() || !lifted.Private {
		t.Errorf("with the flag lifted, got %+v, %v", lifted, err)
	}
}

func TestMetadataForAMissingNameIsAnError(t *testing.T) {
	_, err := describe(t, "tables:\n  gone: {title: T}\n  out:\n    variables:\n      valeu: {title: V}", nil, column("value", false))
	for _, want := range []string{`b.meta.yml:2: there is no table "gone"`, `b.meta.yml:5: there is no column "valeu", only value`} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestReadmeKeepsTextAsText(t *testing.T) {
	m := input("a")
	m.Tables[0].Columns[0].Meta.Title = "a|b\n<i>[c]"
	if want := `| v | a\|b &lt;i>\[c] | kg | 1 |`; !strings.Contains(m.Readme([]string{"csv"}), want) {
		t.Errorf("the README lacks %s:\n%s", want, m.Readme([]string{"csv"}))
	}
}

func save(t *testing.T, m *Manifest) (dir string) {
	t.Helper()
	dir = t.TempDir()
	for _, doc := range m.Documents() {
		if err := os.WriteFile(filepath.Join(dir, doc.Name), doc.Text, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestAlteredMetadataFilesAreNotLoaded(t *testing.T) {
	if _, err := Load(t.TempDir()); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an empty folder gave %v", err)
	}
	for _, c := range []struct{ file, old, edited string }{
		{IndexFile, `"rows": 0`, `"rows": 1`},
		{IndexFile, `"format": 1`, `"format": 2`},
		{IndexFile, "{", "["},
		{"t.meta.json", "kg", "lb"},
	} {
		dir := save(t, input("a"))
		path := filepath.Join(dir, c.file)
		text, err := os.ReadFile(path)
		if err == nil {
			err = os.WriteFile(path, []byte(strings.Replace(string(text), c.old, c.edited, 1)), 0o666)
		}
		if err != nil {
			t.Fatal(err)
		}
		if _, err := Load(dir); err == nil || errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), c.file) {
			t.Errorf("%s in %s gave %v", c.edited, c.file, err)
		}
	}
}

func randomManifest(random *rand.Rand) *Manifest {
	text := func() string { return []string{"", "plain", "Łódź <&>", "two\n\"lines\""}[random.IntN(4)] }
	m := &Manifest{URI: "data://garden/n/1/a", Key: text(), Meta: meta.Dataset{Title: text()}}
	m.Private, m.Sample = random.IntN(2) == 0, random.IntN(2) == 0
	for i := range random.IntN(3) {
		table := Table{Name: fmt.Sprint("t", i), Blob: store.Sum([]byte(text())), Rows: random.Int64(), Title: text()}
		for j := range 1 + random.IntN(3) {
			c := column(fmt.Sprint("c", j), random.IntN(2) == 0, input("a"))
			c.Meta = meta.Column{Title: text(), Unit: new(text()), Origins: []meta.Origin{{Producer: text()}}}
			table.Columns = append(table.Columns, c)
		}
		m.Tables = append(m.Tables, table)
	}
	return m
}

// A step gets an input's manifest from memory or from its folder, and must not be able to tell which.
func TestAManifestLoadsAsItWasSaved(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 100 {
		m := randomManifest(random)
		dir := save(t, m)
		if loaded, err := Load(dir); err != nil || !reflect.DeepEqual(loaded, m) {
			t.Fatalf("saved %+v, and loaded %+v, %v", m, loaded, err)
		}
		if bare, err := LoadBare(dir); err != nil || !reflect.DeepEqual(*bare, m.Bare()) {
			t.Fatalf("saved %+v, and loaded %+v, %v", m.Bare(), bare, err)
		}
	}
}

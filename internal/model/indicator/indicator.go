package indicator

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/platform/jinja"
	"github.com/etl/etl/internal/platform/sqltype"
)

// Selector picks one indicator out of a table.
type Selector struct {
	Column  string   `json:"column"`
	Choices []Choice `json:"choices,omitempty"` // one for each extra key column
	// Labels holds the text of each label column. It may change without renaming the indicator.
	Labels map[string]string `json:"labels,omitempty"`
}

// Shown is a choice as readers see it: the text of the column <dimension>_label, if there is one.
func (s Selector) Shown(c Choice) string { return cmp.Or(s.Labels[c.Dimension+"_label"], c.Value) }

// Choice is the value of an extra key column.
type Choice struct {
	Dimension string `json:"dimension"`
	Value     string `json:"value"`
}

// Name is unique in its table, safe in paths and URLs, and the same whatever
// else the table holds: deaths, or deaths__sex_female.
func (s Selector) Name() string {
	var pairs []string
	for _, c := range s.Choices {
		pairs = append(pairs, c.Dimension+"_"+c.Value)
	}
	// Reordering the primary key renames nothing.
	slices.Sort(pairs)
	return Slug(append([]string{s.Column}, pairs...)...)
}

// Slug joins texts into one name. Where that loses something, as it would
// between "<5" and ">5", a hash of the exact texts is added.
func Slug(texts ...string) string {
	const longest = 120
	parts := make([]string, len(texts))
	for i, text := range texts {
		words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
		parts[i] = strings.Join(words, "_")
	}
	slug := strings.Join(parts, "__")
	if slices.Equal(parts, texts) && slug != "" && len(slug) <= longest {
		return slug
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", texts))
	return fmt.Sprintf("%.*s-%x", longest, slug, sum[:5])
}

// Indicator is the description of one thing to chart.
type Indicator struct {
	Selector
	Path string
	Meta meta.Column
	// Daily means that times count days from Zero, itself in days since 1970. Otherwise they are years.
	Daily bool
	Zero  int32
}

// Path identifies an indicator anywhere: grapher/namespace/version/dataset/table#name.
func Path(m *dataset.Manifest, t *dataset.Table, s Selector) string {
	return m.URI.Path() + "/" + t.Name + "#" + s.Name()
}

// Describer describes indicators, and parses each of their templates once.
// The zero Describer is ready, and safe for concurrent use.
type Describer struct{ templates jinja.Cache }

// Describe gives an indicator its own title and texts. It reads no table.
func (d *Describer) Describe(m *dataset.Manifest, t *dataset.Table, s Selector) (ind Indicator, err error) {
	column := t.Column(s.Column).Meta
	ind = Indicator{Selector: s, Path: Path(m, t, s)}
	ind.Meta, err = column.Rendered(&d.templates, s.values(t))
	if err != nil {
		return ind, fmt.Errorf("the metadata of %s: %w; correct its template in the .meta.yml, here or upstream", ind.Path, err)
	}
	var inTitle []string
	if jinja.IsTemplate(column.Title) {
		title, _ := d.templates.Parse(column.Title) // It was just rendered.
		inTitle = title.Names()
	}
	for _, c := range s.Choices {
		if !slices.Contains(inTitle, c.Dimension) && !slices.Contains(inTitle, c.Dimension+"_label") {
			ind.Meta.Title += " - " + dimensionName(t, c.Dimension) + ": " + s.Shown(c)
		}
	}
	if _, when, _ := Axes(t); when == "date" {
		ind.Daily = true
		return ind, nil
	}
	ind.Zero, ind.Daily, err = zeroDay(ind.Meta.Display)
	if err != nil {
		return ind, fmt.Errorf("the metadata of %s: %w", ind.Path, err)
	}
	return ind, nil
}

// values gives templates each dimension and label. One from a column of numbers is a number, so that age == 0 can hold.
func (s Selector) values(t *dataset.Table) jinja.Values {
	values := jinja.Values{}
	set := func(name, text string) {
		columnType := cmp.Or(t.Column(name), &dataset.Column{}).Type
		if n, err := strconv.Atoi(text); err == nil && sqltype.IsNumber(columnType) {
			jinja.Set(values, name, n)
		} else if x, err := strconv.ParseFloat(text, 64); err == nil && sqltype.IsNumber(columnType) {
			jinja.Set(values, name, x)
		} else if columnType == "BOOLEAN" && text != "" {
			jinja.Set(values, name, text == "true")
		} else {
			jinja.Set(values, name, text)
		}
	}
	for _, c := range t.Columns {
		if c.Meta.Role == meta.Label {
			set(c.Name, s.Labels[c.Name])
		}
	}
	for _, c := range s.Choices {
		set(c.Dimension, c.Value)
	}
	return values
}

// Unit is empty where there is none.
func (ind Indicator) Unit() string { return *cmp.Or(ind.Meta.Unit, new("")) }

// ShortUnit is a symbol such as %, or empty.
func (ind Indicator) ShortUnit() string { return *cmp.Or(ind.Meta.ShortUnit, new("")) }

// Label writes a time as a year, or as an ISO date.
func (ind Indicator) Label(t int32) string {
	if !ind.Daily {
		return fmt.Sprint(t)
	}
	return time.Unix((int64(t)+int64(ind.Zero))*secondsInDay, 0).UTC().Format(time.DateOnly)
}

const secondsInDay = 24 * 60 * 60

// zeroDay follows owid/etl's way of keeping days in a year column.
func zeroDay(display meta.Object) (zero int32, daily bool, err error) {
	if string(display["yearIsDay"]) != "true" && string(display["timeInterval"]) != `"day"` {
		return 0, false, nil
	}
	text := "2020-01-21" // This is owid/etl's default.
	written := display["zeroDay"]
	isText := written == nil || json.Unmarshal(written, &text) == nil
	day, err := time.Parse(time.DateOnly, text)
	if !isText || err != nil {
		return 0, false, fmt.Errorf("display.zeroDay is %s; write a date such as 2020-01-21", written)
	}
	return int32(day.Unix() / secondsInDay), true, nil
}

func dimensionName(t *dataset.Table, slug string) string {
	for _, d := range t.Dimensions {
		if d.Slug == slug && d.Name != "" {
			return d.Name
		}
	}
	name := []rune(strings.ReplaceAll(slug, "_", " "))
	name[0] = unicode.ToUpper(name[0])
	return string(name)
}

package sdmx

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/etl/etl/internal/sdmx/obs"
)

// Inspection tells what a message holds. Of its three parts, the one for its kind is set.
type Inspection struct {
	Kind   string `json:"kind"` // data, structure or error
	Format string `json:"format"`
	*DataFacts
	*Counts
	*ErrorFacts
	Warnings []string `json:"warnings,omitempty"`

	// Structure is the content of a structure message.
	Structure *Structure `json:"-"`
}

// DataFacts describes a data message as it is listed, with no action applied.
type DataFacts struct {
	Ref           string   `json:"structure,omitempty"`
	Observations  int64    `json:"observations"`
	NumericValues int64    `json:"numeric_values"`
	Sum           float64  `json:"sum"`
	Components    []string `json:"components"` // those with a value somewhere, but not OBS_VALUE
	FirstPeriod   string   `json:"first_period,omitempty"`
	LastPeriod    string   `json:"last_period,omitempty"`
	// First and Last are observations; nil if there are none.
	First map[string]string `json:"first"`
	Last  map[string]string `json:"last"`
}

// ErrorFacts is an [Error] as a finding.
type ErrorFacts Error

// Inspect reads a whole message of any kind. What a provider sent in place of
// data is a finding here, not an error, unless it is no SDMX or SOAP at all.
func Inspect(ctx context.Context, src Source) (found *Inspection, err error) {
	err = src.open(ctx, func(c contents) error {
		if c.data != nil {
			found, err = inspectData(ctx, c)
			return err
		}
		s, err := c.structure()
		if err == nil {
			found = &Inspection{Kind: string(Structures), Format: s.Format, Counts: new(s.Counts()), Structure: s}
		}
		return err
	})
	if e, ok := errors.AsType[*Error](err); ok && e.IsMessage() {
		e.Texts = append([]string{}, e.Texts...) // JSON then has a list, and never null.
		return &Inspection{Kind: "error", Format: e.Format, ErrorFacts: (*ErrorFacts)(e)}, nil
	}
	return found, err
}

func inspectData(ctx context.Context, c contents) (*Inspection, error) {
	m, err := c.read(ctx, Options{})
	if err != nil {
		return nil, err
	}
	defer m.Close()
	s, err := m.Summary(ctx)
	if err != nil {
		return nil, err
	}
	facts := &DataFacts{
		Ref: m.Ref.String(), Observations: s.Rows, NumericValues: s.Numbers, Sum: max(-math.MaxFloat64, min(s.Sum, math.MaxFloat64)),
		FirstPeriod: s.Oldest, LastPeriod: s.Newest,
		Components: slices.DeleteFunc(append([]string{}, s.Filled...), func(id string) bool { return id == obs.Value }),
	}
	slices.Sort(facts.Components)
	if last := m.Batches() - 1; last >= 0 {
		facts.First, err = m.record(0, 0)
		if err == nil {
			facts.Last, err = m.record(last, m.BatchLen(last)-1)
		}
	}
	return &Inspection{Kind: string(Data), Format: m.Format, DataFacts: facts, Warnings: m.Warnings}, err
}

func (m *Message) record(batch, row int) (map[string]string, error) {
	var b obs.Batch
	if err := m.Load(batch, &b); err != nil {
		return nil, err
	}
	record := map[string]string{}
	for column, c := range m.Columns {
		if text := b.Value(column, row); len(text) > 0 && c.Role != obs.Extra && (c.ID != obs.Value || !obs.Missing(text)) {
			record[c.ID] = string(text)
		}
	}
	return record, nil
}

// Counts tells how much a structure message holds.
type Counts struct {
	Dataflows       int `json:"dataflows"`
	DataStructures  int `json:"data_structures"`
	Dimensions      int `json:"dimensions"`
	Codelists       int `json:"codelists"`
	Codes           int `json:"codes"`
	CategorySchemes int `json:"category_schemes"`
	Categories      int `json:"categories"` // at every depth
	Categorisations int `json:"categorisations"`
}

// Counts counts the artefacts and their items.
func (s *Structure) Counts() Counts {
	c := Counts{
		Dataflows: len(s.Dataflows), DataStructures: len(s.DataStructures),
		Codelists: len(s.Codelists), CategorySchemes: len(s.CategorySchemes), Categorisations: len(s.Categorisations),
	}
	for _, d := range s.DataStructures {
		c.Dimensions += len(d.Dimensions)
	}
	for _, list := range s.Codelists {
		c.Codes += len(list.Codes)
	}
	for _, scheme := range s.CategorySchemes {
		c.Categories += countCategories(scheme.Categories)
	}
	return c
}

func countCategories(categories []Category) int {
	n := len(categories)
	for _, c := range categories {
		n += countCategories(c.Categories)
	}
	return n
}

package meta

import (
	"maps"
	"reflect"
)

// Dataset describes a step's output as a whole.
type Dataset struct {
	Title              string    `yaml:"title" json:"title,omitempty"`
	Description        string    `yaml:"description" json:"description,omitempty"`
	UpdatePeriodDays   *int      `yaml:"update_period_days" json:"update_period_days,omitempty" doc:"How often new data is expected; 0 for never."`
	NonRedistributable *bool     `yaml:"non_redistributable" json:"non_redistributable,omitempty" doc:"Offer no download or chart, of this or of what is built from it."`
	Licenses           []License `yaml:"licenses" json:"licenses,omitempty" doc:"Default: those of the columns."`
	Owners             []string  `yaml:"owners" json:"owners,omitempty"`
	JSONLD             bool      `yaml:"jsonld" json:"jsonld,omitempty"`
}

// Redistributable reports whether the data may be offered for download.
func (d Dataset) Redistributable() bool { return d.NonRedistributable == nil || !*d.NonRedistributable }

// With returns d with the fields that own sets.
func (d Dataset) With(own Dataset) Dataset {
	out := overlay(d, own)
	out.JSONLD = own.JSONLD // It is never inherited.
	return out
}

// Column describes one column. Units are pointers because an empty unit is a unit.
type Column struct {
	Title                   string    `yaml:"title" json:"title,omitempty" doc:"Like the other texts, it may use Jinja, such as << dimension >>."`
	Unit                    *string   `yaml:"unit" json:"unit,omitempty" doc:"Write '' for none."`
	ShortUnit               *string   `yaml:"short_unit" json:"short_unit,omitempty"`
	Description             string    `yaml:"description" json:"description,omitempty"`
	DescriptionShort        string    `yaml:"description_short" json:"description_short,omitempty"`
	DescriptionKey          Texts     `yaml:"description_key" json:"description_key,omitempty" doc:"What a reader must know, as a list."`
	DescriptionProcessing   string    `yaml:"description_processing" json:"description_processing,omitempty"`
	DescriptionFromProducer string    `yaml:"description_from_producer" json:"description_from_producer,omitempty"`
	ProcessingLevel         string    `yaml:"processing_level" json:"processing_level,omitempty" doc:"minor or major."`
	Origins                 []Origin  `yaml:"origins" json:"origins,omitempty" doc:"Replaces the inherited origins."`
	License                 License   `yaml:"license" json:"license,omitzero"`
	Licenses                []License `yaml:"-" json:"licenses,omitempty"`
	Display                 Object    `yaml:"display" json:"display,omitempty"`
	Presentation            Object    `yaml:"presentation" json:"presentation,omitempty"`
	Type                    string    `yaml:"type" json:"type,omitempty"`
	Role                    Role      `yaml:"role" json:"role,omitempty" doc:"label, status or period: the column describes its table's values, and is no indicator."`
	Sort                    []string  `yaml:"sort" json:"sort,omitempty"`
}

// Role is what a column says of the values beside it. A column that holds values itself has none.
type Role string

// The roles.
const (
	Label  Role = "label"  // the same throughout an indicator, for << name >> in its title or unit
	Status Role = "status" // of each value, such as forecast
	Period Role = "period" // of each value, as the producer writes it: 2026-Q1
)

// With returns c with the fields that own sets. Presentation and its
// grapher_config merge by key; everything else is replaced.
func (c Column) With(own Column) Column {
	out := overlay(c, own)
	out.Presentation = c.Presentation.merge(own.Presentation, "grapher_config")
	out.Display = maps.Clone(out.Display)
	out.Licenses = c.Licenses
	if own.Origins != nil {
		out.Licenses = nil
		for _, origin := range own.Origins {
			out.Licenses = Union(out.Licenses, origin.License)
		}
	}
	out.Licenses = Union(out.Licenses, own.License)
	return out
}

// overlay returns base with each field that own sets. A list that is empty, and not nil, is set.
func overlay[T Dataset | Column | TableSpec](base, own T) T {
	to, from := reflect.ValueOf(&base).Elem(), reflect.ValueOf(&own).Elem()
	for i := range from.NumField() {
		if field := from.Field(i); !field.IsZero() {
			to.Field(i).Set(field)
		}
	}
	return base
}

// Inherit returns the metadata of a column made from others. It cites all their
// origins. Only a column that kept their values keeps the fields they all agree on.
func Inherit(from []Column, kept bool) Column {
	var out Column
	if kept && len(from) > 0 {
		out = from[0]
		fields := reflect.ValueOf(&out).Elem()
		for _, other := range from[1:] {
			for i := range fields.NumField() {
				if !reflect.DeepEqual(fields.Field(i).Interface(), reflect.ValueOf(other).Field(i).Interface()) {
					fields.Field(i).SetZero()
				}
			}
		}
	}
	for _, c := range from {
		out.Origins = Union(out.Origins, c.Origins...)
		out.Licenses = Union(out.Licenses, c.Licenses...)
		if c.ProcessingLevel == "major" || (c.ProcessingLevel == "minor" && out.ProcessingLevel != "major") {
			out.ProcessingLevel = c.ProcessingLevel
		}
	}
	return out
}

// Package sdmx reads SDMX data and structure messages, in XML, JSON and CSV,
// and keeps the two responses of a query together as a snapshot. It never
// touches the network.
//
// [Read] turns a data message into an [obs.Table], which sorts, applies actions
// and hashes. [ReadStructure] gives the model in this file, and
// [Structure.Schema] follows its references. What a provider sends in place of
// either is an [*Error].
package sdmx

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/etl/etl/internal/sdmx/obs"
)

// Ref names an artefact, or with Item a concept or category inside one.
type Ref struct {
	Agency, ID, Version string
	Item                string // a nested category is a dotted path
	Class               string // as in a URN: Dataflow, DataStructure...; may be empty
}

// String returns AGENCY:ID(VERSION).ITEM, less the parts that are empty.
func (r Ref) String() string {
	s := r.ID
	if r.Agency != "" {
		s = r.Agency + ":" + s
	}
	if r.Version != "" {
		s += "(" + r.Version + ")"
	}
	if r.Item != "" {
		s = strings.TrimPrefix(s+"."+r.Item, ".")
	}
	return s
}

// ParseRef reads a URN, or what String returns.
func ParseRef(text string) Ref {
	var r Ref
	text = strings.TrimSpace(text)
	if head, rest, isURN := strings.Cut(text, "="); isURN {
		r.Class, text = head[strings.LastIndexByte(head, '.')+1:], rest
	}
	text, rest, _ := strings.Cut(text, "(")
	r.Version, rest, _ = strings.Cut(rest, ")")
	if item, ok := strings.CutPrefix(rest, "."); ok {
		r.Item = item
	}
	r.ID = text
	if agency, id, ok := strings.Cut(text, ":"); ok {
		r.Agency, r.ID = agency, id
	}
	return r
}

// Text is one text by language.
type Text map[string]string

// String returns the English text, else that of the alphabetically first language.
func (t Text) String() string {
	if text := t["en"]; text != "" {
		return text
	}
	best, bestRank := "", ""
	for language, text := range t {
		rank := "1" + language
		if strings.HasPrefix(strings.ToLower(language)+"-", "en-") {
			rank = "0" + language
		}
		if text != "" && (best == "" || rank < bestRank) {
			best, bestRank = text, rank
		}
	}
	return best
}

// Annotation is a provider's note on an artefact.
type Annotation struct {
	ID, Type, Title, Value string
	Text                   Text
}

// Artefact is what every maintained structure has.
type Artefact struct {
	Ref
	Name, Description Text
	Annotations       []Annotation
	ValidFrom         string
	External          bool // a stub, whose content is elsewhere
	// StructureURL is where a stub's content is. Stored hashes of structures leave it out.
	StructureURL string `json:"-"`
}

func (a *Artefact) artefact() *Artefact { return a }

// Annotation returns what the first annotation with this type or id says: its
// title, else its value, else its text. Case is ignored.
func (a *Artefact) Annotation(typeOrID string) string {
	for _, n := range a.Annotations {
		if strings.EqualFold(n.Type, typeOrID) || strings.EqualFold(n.ID, typeOrID) {
			if text := cmp.Or(n.Title, n.Value, n.Text.String()); text != "" {
				return text
			}
		}
	}
	return ""
}

// Structure is the content of a structure message, in document order.
type Structure struct {
	Format          string // such as sdmx-ml-2.1-structure
	Dataflows       []*Dataflow
	DataStructures  []*DataStructure
	ConceptSchemes  []*ConceptScheme
	Codelists       []*Codelist
	CategorySchemes []*CategoryScheme
	Categorisations []*Categorisation
	Constraints     []*Constraint
}

// Add takes in the artefacts of another message.
func (s *Structure) Add(other *Structure) {
	s.Dataflows = append(s.Dataflows, other.Dataflows...)
	s.DataStructures = append(s.DataStructures, other.DataStructures...)
	s.ConceptSchemes = append(s.ConceptSchemes, other.ConceptSchemes...)
	s.Codelists = append(s.Codelists, other.Codelists...)
	s.CategorySchemes = append(s.CategorySchemes, other.CategorySchemes...)
	s.Categorisations = append(s.Categorisations, other.Categorisations...)
	s.Constraints = append(s.Constraints, other.Constraints...)
}

// Dataflow is a dataset that can be asked for.
type Dataflow struct {
	Artefact
	Structure Ref
}

// DataStructure lists the components of a dataflow.
type DataStructure struct {
	Artefact
	Dimensions []Component // in key order, with the time dimension
	Measures   []Component
	Attributes []Component
}

// Component is a dimension, measure or attribute.
type Component struct {
	ID       string
	Role     obs.Role
	Concept  Ref
	Codelist Ref  // its own representation; without one, the concept's applies
	Uncoded  bool // its own representation is free text
	// PerObservation tells that an attribute may change within a series.
	PerObservation bool
}

// ConceptScheme names what components mean.
type ConceptScheme struct {
	Artefact
	Concepts []Concept
}

// Concept is an item of a ConceptScheme.
type Concept struct {
	ID       string
	Name     Text
	Codelist Ref // its core representation
}

// Codelist lists the values of a component.
type Codelist struct {
	Artefact
	Codes   []Code
	Extends []Extension
}

// Extension takes in the codes of another list.
type Extension struct {
	Codelist         Ref
	Prefix           string
	Include, Exclude []string // ids, in which % stands for any text
}

// Code is an item of a Codelist.
type Code struct {
	ID     string
	Name   Text
	Parent string
}

// Labels returns each code's name by its id. A nil list has none.
func (c *Codelist) Labels() map[string]string {
	if c == nil {
		return nil
	}
	labels := make(map[string]string, len(c.Codes))
	for _, code := range c.Codes {
		labels[code.ID] = code.Name.String()
	}
	return labels
}

// Sorted returns the codes by id, and of those that share an id the last. A nil list has none.
func (c *Codelist) Sorted() []Code {
	if c == nil {
		return nil
	}
	byID := map[string]Code{}
	for _, code := range c.Codes {
		byID[code.ID] = code
	}
	return slices.SortedFunc(maps.Values(byID), func(a, b Code) int { return cmp.Compare(a.ID, b.ID) })
}

// CategoryScheme is a tree of topics.
type CategoryScheme struct {
	Artefact
	Categories []Category
}

// Category is a node of a CategoryScheme.
type Category struct {
	ID         string
	Name       Text
	Categories []Category
}

// Categorisation files Source, usually a dataflow, under the category Target.
type Categorisation struct {
	Artefact
	Source, Target Ref
}

// Constraint says which codes are allowed, or present, in what it is attached to.
type Constraint struct {
	Artefact
	Type     string // Allowed or Actual
	Attached []Ref
	Codes    map[string][]string // by component, from the included cube regions
}

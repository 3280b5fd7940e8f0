package sdmx

import (
	"cmp"
	"io"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/etl/etl/internal/sdmx/obs"
)

// looseText is a string, a number, or an object of texts by language.
type looseText Text

func (t *looseText) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	switch d.PeekKind() {
	case '{':
		return json.UnmarshalDecode(d, (*Text)(t))
	case '[', 'n':
		return d.SkipValue()
	}
	token, err := d.ReadToken()
	if err == nil {
		*t = looseText{"": token.String()}
	}
	return err
}

func (t looseText) String() string { return Text(t).String() }

// or returns the texts by language if there are any, and else t.
func (t looseText) or(localised Text) Text {
	if len(localised) > 0 {
		return localised
	}
	if text, plain := t[""]; plain {
		return Text{"en": text}
	}
	return Text(t)
}

// jsonNamed is any identified thing.
type jsonNamed struct {
	ID    string    `json:"id"`
	Name  looseText `json:"name"`
	Names Text      `json:"names"`
}

func (n *jsonNamed) name() Text { return n.Name.or(n.Names) }

type jsonRepresentation struct {
	Enumeration string         `json:"enumeration"`
	TextFormat  jsontext.Value `json:"textFormat"`
	Format      jsontext.Value `json:"format"`
}

type jsonItem struct {
	jsonNamed
	Parent     string             `json:"parent"`
	Core       jsonRepresentation `json:"coreRepresentation"`
	Categories []jsonItem         `json:"categories"`
}

type jsonComponent struct {
	ID       string             `json:"id"`
	Position int                `json:"position"`
	Concept  string             `json:"conceptIdentity"`
	Local    jsonRepresentation `json:"localRepresentation"`
	To       struct {
		Dimensions  []string       `json:"dimensions"`
		Measure     string         `json:"primaryMeasure"`
		Observation jsontext.Value `json:"observation"`
	} `json:"attributeRelationship"`
}

type jsonSelection struct {
	Codes   []string         `json:"wildcardedMemberValues"`
	Members []jsontext.Value `json:"memberValues"`
}

// jsonArtefact has the members of every kind of artefact.
type jsonArtefact struct {
	jsonNamed
	Agency       string    `json:"agencyID"`
	Version      string    `json:"version"`
	ValidFrom    string    `json:"validFrom"`
	Description  looseText `json:"description"`
	Descriptions Text      `json:"descriptions"`
	External     bool      `json:"isExternalReference"`
	Annotations  []struct {
		ID    string    `json:"id"`
		Type  string    `json:"type"`
		Title string    `json:"title"`
		Value string    `json:"value"`
		Text  looseText `json:"text"`
		Texts Text      `json:"texts"`
	} `json:"annotations"`

	Structure  string     `json:"structure"`
	Source     string     `json:"source"`
	Target     string     `json:"target"`
	Codes      []jsonItem `json:"codes"`
	ValueItems []jsonItem `json:"valueItems"`
	Concepts   []jsonItem `json:"concepts"`
	Categories []jsonItem `json:"categories"`
	Extensions []struct {
		Codelist string        `json:"codelist"`
		Prefix   string        `json:"prefix"`
		Include  jsonSelection `json:"inclusiveCodeSelection"`
		Exclude  jsonSelection `json:"exclusiveCodeSelection"`
	} `json:"codelistExtensions"`
	Components struct {
		Dimensions struct {
			Plain    []jsonComponent `json:"dimensions"`
			Measures []jsonComponent `json:"measureDimensions"`
			Times    []jsonComponent `json:"timeDimensions"`
			OnlyTime *jsonComponent  `json:"timeDimension"`
		} `json:"dimensionList"`
		Measures struct {
			Primary *jsonComponent  `json:"primaryMeasure"`
			All     []jsonComponent `json:"measures"`
		} `json:"measureList"`
		Attributes struct {
			All       []jsonComponent `json:"attributes"`
			YearStart []jsonComponent `json:"reportingYearStartDays"`
		} `json:"attributeList"`
	} `json:"dataStructureComponents"`

	Type       string `json:"type"`
	Role       string `json:"role"`
	Attachment struct {
		Dataflows      []string `json:"dataflows"`
		DataStructures []string `json:"dataStructures"`
	} `json:"constraintAttachment"`
	Regions []struct {
		Included *bool `json:"isIncluded"`
		Include  *bool `json:"include"`
		Keys     []struct {
			ID      string           `json:"id"`
			Include *bool            `json:"include"`
			Values  []jsontext.Value `json:"values"`
		} `json:"keyValues"`
	} `json:"cubeRegions"`
}

func jsonStructure(r io.Reader) (*Structure, error) {
	var root jsonRoot
	s, d := &Structure{}, newJSON(r)
	err := root.walk(d, func(member string) error {
		add := s.jsonAdder(member)
		if add == nil {
			return d.SkipValue()
		}
		return eachElement(d, func() error {
			var a jsonArtefact
			err := json.UnmarshalDecode(d, &a)
			add(&a)
			return err
		})
	})
	s.Format = "sdmx-json-" + root.version("1.0") + "-structure"
	return s, err
}

// jsonAdder returns what files the artefacts of one member of the message, or nil if they are of no use.
func (s *Structure) jsonAdder(member string) func(*jsonArtefact) {
	switch member {
	case "dataflows":
		return func(a *jsonArtefact) {
			s.Dataflows = append(s.Dataflows, &Dataflow{a.artefact("Dataflow"), ParseRef(a.Structure)})
		}
	case "dataStructures":
		return func(a *jsonArtefact) { s.DataStructures = append(s.DataStructures, a.dataStructure()) }
	case "codelists", "valueLists", "geographicCodelists", "geoGridCodelists":
		return func(a *jsonArtefact) { s.Codelists = append(s.Codelists, a.codelist()) }
	case "conceptSchemes":
		return func(a *jsonArtefact) {
			scheme := &ConceptScheme{Artefact: a.artefact("ConceptScheme")}
			for _, c := range a.Concepts {
				scheme.Concepts = append(scheme.Concepts, Concept{c.ID, c.name(), ParseRef(c.Core.Enumeration)})
			}
			s.ConceptSchemes = append(s.ConceptSchemes, scheme)
		}
	case "categorySchemes":
		return func(a *jsonArtefact) {
			s.CategorySchemes = append(s.CategorySchemes, &CategoryScheme{a.artefact("CategoryScheme"), jsonCategories(a.Categories)})
		}
	case "categorisations":
		return func(a *jsonArtefact) {
			link := &Categorisation{a.artefact("Categorisation"), ParseRef(a.Source), ParseRef(a.Target)}
			s.Categorisations = append(s.Categorisations, link)
		}
	case "contentConstraints", "dataConstraints":
		return func(a *jsonArtefact) { s.Constraints = append(s.Constraints, a.constraint()) }
	}
	return nil
}

func (a *jsonArtefact) artefact(class string) Artefact {
	out := Artefact{
		Ref:  Ref{Agency: a.Agency, ID: a.ID, Version: cmp.Or(a.Version, "1.0"), Class: class},
		Name: a.name(), Description: a.Description.or(a.Descriptions), ValidFrom: a.ValidFrom, External: a.External,
	}
	for _, n := range a.Annotations {
		out.Annotations = append(out.Annotations, Annotation{n.ID, n.Type, n.Title, n.Value, n.Text.or(n.Texts)})
	}
	return out
}

func jsonCategories(items []jsonItem) (categories []Category) {
	for _, c := range items {
		categories = append(categories, Category{c.ID, c.name(), jsonCategories(c.Categories)})
	}
	return categories
}

func (a *jsonArtefact) codelist() *Codelist {
	list := &Codelist{Artefact: a.artefact("Codelist")}
	for _, c := range append(a.Codes, a.ValueItems...) {
		list.Codes = append(list.Codes, Code{c.ID, c.name(), cmp.Or(ParseRef(c.Parent).Item, c.Parent)})
	}
	for _, e := range a.Extensions {
		include, exclude := jsonValues(e.Include.Members, e.Include.Codes), jsonValues(e.Exclude.Members, e.Exclude.Codes)
		list.Extends = append(list.Extends, Extension{ParseRef(e.Codelist), e.Prefix, include, exclude})
	}
	return list
}

// jsonValues appends members, each a string or an object with a value, to codes.
func jsonValues(members []jsontext.Value, codes []string) []string {
	for _, raw := range members {
		var member struct {
			Value string `json:"value"`
		}
		if json.Unmarshal(raw, &member.Value) == nil || json.Unmarshal(raw, &member) == nil {
			codes = append(codes, member.Value)
		}
	}
	return codes
}

func (a *jsonArtefact) dataStructure() *DataStructure {
	var positions []int
	components := func(role obs.Role, list []jsonComponent, one *jsonComponent) (out []Component) {
		if one != nil {
			list = append(list, *one)
		}
		for _, c := range list {
			concept := ParseRef(c.Concept)
			out = append(out, Component{
				ID: cmp.Or(c.ID, concept.Item), Role: role, Concept: concept, Codelist: ParseRef(c.Local.Enumeration),
				Uncoded:        c.Local.TextFormat != nil || c.Local.Format != nil,
				PerObservation: c.To.Measure != "" || c.To.Observation != nil || slices.Contains(c.To.Dimensions, obs.TimePeriod),
			})
			positions = append(positions, c.Position)
		}
		return out
	}
	c := a.Components
	dimensions := slices.Concat(
		components(obs.Dimension, append(c.Dimensions.Plain, c.Dimensions.Measures...), nil),
		components(obs.Time, c.Dimensions.Times, c.Dimensions.OnlyTime))
	return &DataStructure{
		Artefact:   a.artefact("DataStructure"),
		Dimensions: byPosition(dimensions, positions),
		Measures:   components(obs.Measure, c.Measures.All, c.Measures.Primary),
		Attributes: components(obs.Attribute, append(c.Attributes.All, c.Attributes.YearStart...), nil),
	}
}

func (a *jsonArtefact) constraint() *Constraint {
	c := &Constraint{Artefact: a.artefact("ContentConstraint"), Type: cmp.Or(a.Type, a.Role, "Actual"), Codes: map[string][]string{}}
	for _, urn := range append(a.Attachment.Dataflows, a.Attachment.DataStructures...) {
		c.Attached = append(c.Attached, ParseRef(urn))
	}
	excluded := func(flag *bool) bool { return flag != nil && !*flag }
	for _, region := range a.Regions {
		for _, key := range region.Keys {
			if !excluded(region.Included) && !excluded(region.Include) && !excluded(key.Include) && len(key.Values) > 0 {
				c.Codes[key.ID] = jsonValues(key.Values, c.Codes[key.ID])
			}
		}
	}
	return c
}

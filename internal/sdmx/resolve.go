package sdmx

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/etl/etl/internal/sdmx/obs"
)

// Strict lists the kinds of reference that must match in agency, id and
// version. The others fall back to the id alone, with a warning.
type Strict struct {
	Structures, Codelists, Concepts, Dataflows bool
}

// Resolver follows references inside one Structure. It is not safe for concurrent use.
type Resolver struct {
	// Warnings holds each fallback and each miss so far, once.
	Warnings []string

	s      *Structure
	strict Strict
	flows  map[string][]*Dataflow // by id, since catalogues hold thousands
}

// Resolver returns a new Resolver.
func (s *Structure) Resolver(strict Strict) *Resolver { return &Resolver{s: s, strict: strict} }

func (r *Resolver) warn(format string, args ...any) {
	r.Warnings = AddWarnings(r.Warnings, fmt.Sprintf(format, args...))
}

type maintained interface {
	comparable
	artefact() *Artefact
}

// closest returns the artefact that ref names, or else the nearest with its id:
// of the same agency if possible, and the newest. Parts that ref leaves open match any.
func closest[T maintained](candidates []T, ref Ref) (best T, exact bool) {
	// The ranks are two apart, which leaves room to prefer a whole artefact to a stub.
	const otherAgency, otherVersion, otherCase, same = 1, 3, 5, 7
	bestRank := 0
	for _, c := range candidates {
		a := c.artefact()
		if ref.ID != "" && !strings.EqualFold(a.ID, ref.ID) {
			continue
		}
		var rank int
		anyAgency := ref.Agency == "" || ref.Agency == "all" || ref.Agency == "*"
		switch {
		case !anyAgency && a.Agency != ref.Agency:
			rank = otherAgency
		case !versionMatches(ref.Version, a.Version):
			rank = otherVersion
		case a.ID != ref.ID:
			rank, exact = otherCase, true
		default:
			rank, exact = same, true
		}
		if !a.External {
			rank++
		}
		if rank > bestRank || rank == bestRank && CompareVersions(a.Version, best.artefact().Version) > 0 {
			best, bestRank = c, rank
		}
	}
	return best, exact
}

func find[T maintained](r *Resolver, kind string, candidates []T, ref Ref, strict bool) T {
	var none T
	best, exact := closest(candidates, ref)
	switch {
	case best == none || ref.ID == "" && ref.Item == "":
		r.warn("%s %s is not in the structure message", kind, ref)
		return none
	case exact:
	case strict:
		r.warn("%s %s is not in the structure message, and %s is no exact match", kind, ref, best.artefact().Ref)
		return none
	default:
		r.warn("%s %s is not in the structure message; using %s", kind, ref, best.artefact().Ref)
	}
	return best
}

// versionMatches also reads the wildcards of SDMX 3: 1.2+.0 is any 1.x from 1.2.0 on.
func versionMatches(want, have string) bool {
	if want == have || want == "" || want == "latest" || want == "*" || want == "+" || want == "~" {
		return true
	}
	open := strings.IndexByte(want, '+')
	if open < 0 {
		return false
	}
	fixed := want[:strings.LastIndexByte(want[:open], '.')+1]
	return strings.HasPrefix(have, fixed) && CompareVersions(have, strings.ReplaceAll(want, "+", "")) >= 0
}

// CompareRefs orders references by id, then agency, then version.
func CompareRefs(a, b Ref) int {
	if order := cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.Agency, b.Agency)); order != 0 {
		return order
	}
	return cmp.Or(CompareVersions(a.Version, b.Version), cmp.Compare(a.Version, b.Version))
}

// CompareVersions orders versions by their numbers, so that 1.10 follows 1.9.
func CompareVersions(a, b string) int {
	return slices.CompareFunc(strings.Split(a, "."), strings.Split(b, "."), func(a, b string) int {
		a, draftA, _ := strings.Cut(a, "-")
		b, draftB, _ := strings.Cut(b, "-")
		x, _ := strconv.Atoi(a)
		y, _ := strconv.Atoi(b)
		return cmp.Or(cmp.Compare(x, y), cmp.Compare(cmp.Or(draftA, "~"), cmp.Or(draftB, "~")))
	})
}

// Dataflow returns what ref names, or nil.
func (r *Resolver) Dataflow(ref Ref) *Dataflow {
	if r.flows == nil {
		r.flows = map[string][]*Dataflow{}
		for _, f := range r.s.Dataflows {
			id := strings.ToLower(f.ID)
			r.flows[id] = append(r.flows[id], f)
		}
	}
	return find(r, "dataflow", r.flows[strings.ToLower(ref.ID)], ref, r.strict.Dataflows)
}

// DataStructure returns what ref names, or nil.
func (r *Resolver) DataStructure(ref Ref) *DataStructure {
	return find(r, "data structure", r.s.DataStructures, ref, r.strict.Structures)
}

// CategoryScheme returns the scheme that ref names or points into, or nil.
func (r *Resolver) CategoryScheme(ref Ref) *CategoryScheme {
	return find(r, "category scheme", r.s.CategorySchemes, ref, false)
}

// Concept returns what ref names, or nil.
func (r *Resolver) Concept(ref Ref) *Concept {
	isIt := func(c Concept) bool { return c.ID == ref.Item }
	var holders []*ConceptScheme
	for _, scheme := range r.s.ConceptSchemes {
		if slices.ContainsFunc(scheme.Concepts, isIt) {
			holders = append(holders, scheme)
		}
	}
	scheme, _ := closest(holders, ref)
	if scheme == nil && len(holders) > 0 && !r.strict.Concepts {
		scheme = holders[0]
		r.warn("concept %s is not in the structure message; using the one in %s", ref, scheme.Ref)
	} else {
		scheme = find(r, "concept", holders, ref, r.strict.Concepts)
	}
	if scheme == nil {
		return nil
	}
	return &scheme.Concepts[slices.IndexFunc(scheme.Concepts, isIt)]
}

// Codelist returns what ref names, with the codes of the lists that it extends, or nil.
func (r *Resolver) Codelist(ref Ref) *Codelist { return r.codelist(ref, map[*Codelist]*Codelist{}) }

func (r *Resolver) codelist(ref Ref, done map[*Codelist]*Codelist) *Codelist {
	list := find(r, "codelist", r.s.Codelists, ref, r.strict.Codelists)
	if list == nil || len(list.Extends) == 0 {
		return list
	}
	if whole := done[list]; whole != nil {
		return whole
	}
	whole := &Codelist{Artefact: list.Artefact}
	done[list] = whole
	at := map[string]int{}
	add := func(code Code) {
		if i, known := at[code.ID]; known {
			whole.Codes[i] = code
			return
		}
		at[code.ID] = len(whole.Codes)
		whole.Codes = append(whole.Codes, code)
	}
	for _, e := range list.Extends {
		if base := r.codelist(e.Codelist, done); base != nil {
			for _, code := range base.Codes {
				if (len(e.Include) == 0 || selects(e.Include, code.ID)) && !selects(e.Exclude, code.ID) {
					code.ID = e.Prefix + code.ID
					add(code)
				}
			}
		}
	}
	for _, code := range list.Codes {
		add(code)
	}
	return whole
}

func selects(patterns []string, id string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(strings.ReplaceAll(pattern, "%", "*"), id)
		return matched
	})
}

// Schema is a data structure with its references followed.
type Schema struct {
	Dataflow      *Dataflow      // may be nil
	DataStructure *DataStructure // nil when the fields come from a data message's own labels
	Fields        []Field        // dimensions in key order, time, measures, attributes
	Warnings      []string
}

// Field is a component with its references followed.
type Field struct {
	ID       string // as in the data structure; in a table, time is always TIME_PERIOD
	Role     obs.Role
	Concept  *Concept  // nil when missing
	Codelist *Codelist // nil when uncoded or missing
	Coded    bool
	// PerObservation tells that an attribute may change within a series.
	PerObservation bool
}

// Title returns the concept's name, or the id when there is none.
func (f *Field) Title() string {
	if f.Concept == nil {
		return f.ID
	}
	return cmp.Or(f.Concept.Name.String(), f.ID)
}

// Field returns the field of a table's column, or nil. A nil Schema has none.
func (s *Schema) Field(column string) *Field {
	if s == nil {
		return nil
	}
	for _, matches := range [...]func(Field) bool{
		func(f Field) bool { return f.ID == column },
		func(f Field) bool { return strings.EqualFold(f.ID, column) },
		func(f Field) bool { return f.Role == obs.Time && column == obs.TimePeriod },
		func(f Field) bool { return f.Role == obs.Measure && column == obs.Value && s.measures() == 1 },
	} {
		if i := slices.IndexFunc(s.Fields, matches); i >= 0 {
			return &s.Fields[i]
		}
	}
	return nil
}

func (s *Schema) measures() (n int) {
	for _, f := range s.Fields {
		if f.Role == obs.Measure {
			n++
		}
	}
	return n
}

// Dimensions returns the fields of a series key, in order: no time.
func (s *Schema) Dimensions() []Field {
	return slices.DeleteFunc(slices.Clone(s.Fields), func(f Field) bool { return f.Role != obs.Dimension })
}

// Schema resolves the dataflow or data structure that ref names; an empty ref
// stands for the only one. It fails when there is no such data structure. A
// missing concept or codelist is a warning.
func (s *Structure) Schema(ref Ref, strict Strict) (*Schema, error) {
	r := s.Resolver(strict)
	schema := &Schema{}
	schema.Dataflow, schema.DataStructure = r.flowAndStructure(ref)
	dsd := schema.DataStructure
	if dsd == nil {
		return nil, fmt.Errorf("no data structure for %s: %s", cmp.Or(ref.String(), "the data"), strings.Join(r.Warnings, "; "))
	}
	for _, c := range slices.Concat(dsd.Dimensions, dsd.Measures, dsd.Attributes) {
		f := Field{ID: c.ID, Role: c.Role, PerObservation: c.PerObservation}
		if c.Concept.Item != "" {
			f.Concept = r.Concept(c.Concept)
		}
		list := c.Codelist
		if list.ID == "" && !c.Uncoded && f.Concept != nil {
			list = f.Concept.Codelist
		}
		f.Coded = list.ID != ""
		if list.Class == "ConceptScheme" {
			f.Codelist = r.conceptsAsCodes(list)
		} else if f.Coded {
			f.Codelist = r.Codelist(list)
		}
		schema.Fields = append(schema.Fields, f)
	}
	slices.SortStableFunc(schema.Fields, func(a, b Field) int { return cmp.Compare(a.Role, b.Role) })
	schema.Warnings = r.Warnings
	return schema, nil
}

// conceptsAsCodes serves a measure dimension, whose values are concepts.
func (r *Resolver) conceptsAsCodes(ref Ref) *Codelist {
	scheme := find(r, "concept scheme", r.s.ConceptSchemes, ref, r.strict.Codelists)
	if scheme == nil {
		return nil
	}
	list := &Codelist{Artefact: scheme.Artefact}
	for _, c := range scheme.Concepts {
		list.Codes = append(list.Codes, Code{ID: c.ID, Name: c.Name})
	}
	return list
}

func (r *Resolver) flowAndStructure(ref Ref) (flow *Dataflow, dsd *DataStructure) {
	flows, structures := r.s.Dataflows, r.s.DataStructures
	nearFlow, _ := closest(flows, ref)
	nearStructure, _ := closest(structures, ref)
	switch {
	case ref.ID == "" && len(flows) == 1:
		flow = flows[0]
	case ref.ID == "":
	case nearStructure != nil && (ref.Class == "DataStructure" || nearFlow == nil):
		dsd = r.DataStructure(ref)
		uses := func(f *Dataflow) bool { return dsd != nil && f.Structure.ID == dsd.ID }
		if i := slices.IndexFunc(flows, uses); i >= 0 && !slices.ContainsFunc(flows[i+1:], uses) {
			flow = flows[i]
		}
		return flow, dsd
	case nearFlow != nil:
		// Strict.Dataflows is about categorisations; data names its structure.
		flow = find(r, "dataflow", flows, ref, r.strict.Structures)
	}
	if flow != nil && flow.Structure.ID != "" {
		return flow, r.DataStructure(flow.Structure)
	}
	switch {
	case len(structures) != 1:
		r.warn("the structure message has %d data structures and none is named", len(structures))
	case ref.ID == "" || flow != nil:
		dsd = structures[0]
	case r.strict.Structures:
		r.warn("%s is not in the structure message", ref)
	default:
		dsd = structures[0]
		r.warn("%s is not in the structure message; using its only data structure, %s", ref, dsd.Ref)
	}
	return flow, dsd
}

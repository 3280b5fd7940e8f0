package sdmx

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/etl/etl/internal/sdmx/obs"
	"github.com/etl/etl/internal/sdmx/scan"
)

// structure reads the rest of a structure message.
func (root *xmlRoot) structure() (*Structure, error) {
	x, version := root.x, root.version
	s := &Structure{Format: "sdmx-ml-" + version + "-structure"}
	var footer *node
	var walk func()
	walk = func() {
		for x.Child() {
			switch string(x.Name) {
			case "Header":
				x.Skip()
			case "Footer":
				footer = readNode(x)
			case "Dataflow":
				s.addXMLDataflow(readNode(x))
			case "DataStructure", "KeyFamily":
				s.DataStructures = append(s.DataStructures, xmlDataStructure(readNode(x)))
			case "Codelist", "CodeList", "ValueList", "GeographicCodelist", "GeoGridCodelist":
				s.Codelists = append(s.Codelists, xmlCodelist(x))
			case "ConceptScheme":
				n := readNode(x)
				scheme := &ConceptScheme{Artefact: xmlArtefact(n, "ConceptScheme")}
				for _, c := range n.all("Concept") {
					scheme.Concepts = append(scheme.Concepts, xmlConcept(c))
				}
				s.ConceptSchemes = append(s.ConceptSchemes, scheme)
			case "Concept": // SDMX 2.0 allows one outside any scheme
				n := readNode(x)
				scheme := &ConceptScheme{Artefact{Ref: Ref{Agency: n.attr("agencyID")}}, []Concept{xmlConcept(n)}}
				s.ConceptSchemes = append(s.ConceptSchemes, scheme)
			case "CategoryScheme":
				n := readNode(x)
				scheme := &CategoryScheme{Artefact: xmlArtefact(n, "CategoryScheme")}
				scheme.Categories = s.xmlCategories(n, scheme.Ref)
				s.CategorySchemes = append(s.CategorySchemes, scheme)
			case "Categorisation":
				n := readNode(x)
				link := &Categorisation{xmlArtefact(n, "Categorisation"), n.child("Source").ref(), n.child("Target").ref()}
				s.Categorisations = append(s.Categorisations, link)
			case "ContentConstraint", "DataConstraint":
				s.Constraints = append(s.Constraints, xmlConstraint(readNode(x)))
			default:
				// Other artefacts refer to ours by elements of the same names.
				if x.Attr("id") != nil {
					x.Skip()
				} else {
					walk()
				}
			}
		}
	}
	walk()
	if footer != nil && !onlyInforms(footer) {
		return nil, messagesError(Footer, version, footer)
	}
	return s, root.end()
}

func xmlArtefact(n *node, class string) Artefact {
	agency := cmp.Or(n.attr("agencyID"), n.attr("agency"))
	a := Artefact{
		Ref:  Ref{Agency: agency, ID: n.attr("id"), Version: cmp.Or(n.attr("version"), "1.0"), Class: class},
		Name: n.texts("Name"), Description: n.texts("Description"),
		ValidFrom: n.attr("validFrom"), External: n.attr("isExternalReference") == "true", StructureURL: n.attr("structureURL"),
	}
	for _, note := range n.child("Annotations").kids() {
		a.Annotations = append(a.Annotations, Annotation{
			ID: note.attr("id"), Type: note.child("AnnotationType").content(), Title: note.child("AnnotationTitle").content(),
			Value: note.child("AnnotationValue").content(), Text: note.texts("AnnotationText"),
		})
	}
	return a
}

// oldRef reads a reference of SDMX 2.0, whose parts are elements such as KeyFamilyID.
func oldRef(n *node, kind string) Ref {
	if urn := n.child("URN"); urn != nil && n.child(kind+"ID") == nil {
		return ParseRef(urn.text)
	}
	return Ref{
		Agency: cmp.Or(n.child(kind+"AgencyID"), n.child("AgencyID")).content(), ID: n.child(kind + "ID").content(),
		Version: cmp.Or(n.child(kind+"Version"), n.child("Version")).content(),
	}
}

func (s *Structure) addXMLDataflow(n *node) {
	flow := &Dataflow{xmlArtefact(n, "Dataflow"), n.child("Structure").ref()}
	if old := n.child("KeyFamilyRef"); old != nil {
		flow.Structure = oldRef(old, "KeyFamily")
	}
	s.Dataflows = append(s.Dataflows, flow)
	for _, c := range n.all("CategoryRef") {
		target := oldRef(c, "CategoryScheme")
		for id := c.child("CategoryID"); id != nil; id = id.child("CategoryID") {
			target.Item = strings.TrimPrefix(target.Item+"."+id.child("ID").content(), ".")
		}
		s.categorise(flow.Ref, target)
	}
}

// categorise stands in for the categorisations that SDMX 2.0 lacks.
func (s *Structure) categorise(flow, category Ref) {
	flow.Class, category.Class = "Dataflow", "Category"
	s.Categorisations = append(s.Categorisations, &Categorisation{Source: flow, Target: category})
}

func (s *Structure) xmlCategories(parent *node, at Ref) (categories []Category) {
	for _, n := range parent.all("Category") {
		here := at
		here.Item = strings.TrimPrefix(at.Item+"."+n.attr("id"), ".")
		for _, flow := range n.all("DataflowRef") {
			s.categorise(oldRef(flow, "Dataflow"), here)
		}
		categories = append(categories, Category{n.attr("id"), n.texts("Name"), s.xmlCategories(n, here)})
	}
	return categories
}

func xmlConcept(n *node) Concept {
	c := Concept{n.attr("id"), n.texts("Name"), n.child("CoreRepresentation").child("Enumeration").ref()}
	if old := n.attr("coreRepresentation"); old != "" {
		c.Codelist = Ref{Agency: n.attr("coreRepresentationAgency"), ID: old}
	}
	return c
}

// xmlCodelist holds one code at a time as a node, since lists can be very long.
func xmlCodelist(x *scan.XML) *Codelist {
	head, list := startNode(x), &Codelist{}
	for x.Child() {
		switch n := readNode(x); n.name {
		case "Code", "ValueItem", "GeoFeatureSetCode", "GeoGridCode":
			parent := cmp.Or(n.child("Parent").child("Ref").attr("id"), n.child("Parent").content(), n.attr("parentCode"))
			code := Code{cmp.Or(n.attr("id"), n.attr("value")), n.texts("Name"), parent}
			if code.Name == nil { // SDMX 2.0 has only a description
				code.Name = n.texts("Description")
			}
			list.Codes = append(list.Codes, code)
		case "CodelistExtension":
			list.Extends = append(list.Extends, Extension{
				n.child("Codelist").ref(), n.attr("prefix"),
				nodeTexts(n.child("InclusiveCodeSelection").kids()), nodeTexts(n.child("ExclusiveCodeSelection").kids()),
			})
		default:
			head.children = append(head.children, n)
		}
	}
	list.Artefact = xmlArtefact(head, "Codelist")
	return list
}

func nodeTexts(nodes []*node) (texts []string) {
	for _, n := range nodes {
		texts = append(texts, n.text)
	}
	return texts
}

func xmlDataStructure(n *node) *DataStructure {
	d := &DataStructure{Artefact: xmlArtefact(n, "DataStructure")}
	components := n.child("Components").kids()
	for _, list := range n.child("DataStructureComponents").kids() {
		components = append(components, list.children...)
	}
	var positions []int
	for _, c := range components {
		switch c.name {
		case "Dimension", "MeasureDimension", "TimeDimension":
			role := obs.Dimension
			if c.name == "TimeDimension" {
				role = obs.Time
			}
			position, _ := strconv.Atoi(c.attr("position"))
			d.Dimensions, positions = append(d.Dimensions, xmlComponent(c, role)), append(positions, position)
		case "PrimaryMeasure", "Measure":
			d.Measures = append(d.Measures, xmlComponent(c, obs.Measure))
		case "Attribute", "ReportingYearStartDay":
			attribute, to := xmlComponent(c, obs.Attribute), c.child("AttributeRelationship")
			attribute.PerObservation = c.attr("attachmentLevel") == "Observation" ||
				cmp.Or(to.child("PrimaryMeasure"), to.child("Observation")) != nil ||
				slices.ContainsFunc(to.all("Dimension"), func(n *node) bool { return n.ref().ID == obs.TimePeriod })
			d.Attributes = append(d.Attributes, attribute)
		}
	}
	d.Dimensions = byPosition(d.Dimensions, positions)
	return d
}

// byPosition orders dimensions by their positions where those are all
// different, and otherwise leaves them in document order.
func byPosition(dimensions []Component, positions []int) []Component {
	position := map[string]int{}
	taken := map[int]bool{}
	for i, d := range dimensions {
		if d.Role == obs.Time && positions[i] == 0 {
			position[d.ID] = len(dimensions) + 1
			continue
		}
		if taken[positions[i]] {
			return dimensions
		}
		position[d.ID], taken[positions[i]] = positions[i], true
	}
	slices.SortStableFunc(dimensions, func(a, b Component) int { return position[a.ID] - position[b.ID] })
	return dimensions
}

func xmlComponent(n *node, role obs.Role) Component {
	local := n.child("LocalRepresentation")
	c := Component{
		Role: role, Concept: n.child("ConceptIdentity").ref(), Codelist: local.child("Enumeration").ref(),
		Uncoded: local.child("TextFormat") != nil,
	}
	if old := n.attr("conceptRef"); old != "" {
		c.Concept = Ref{Agency: cmp.Or(n.attr("conceptSchemeAgency"), n.attr("conceptAgency")), ID: n.attr("conceptSchemeRef"), Item: old}
		c.Codelist = Ref{Agency: n.attr("codelistAgency"), ID: n.attr("codelist"), Version: n.attr("codelistVersion")}
	}
	if n.name == "MeasureDimension" && c.Codelist.Class == "" {
		c.Codelist.Class = "ConceptScheme"
	}
	c.ID = cmp.Or(n.attr("id"), c.Concept.Item)
	return c
}

func xmlConstraint(n *node) *Constraint {
	c := &Constraint{Artefact: xmlArtefact(n, n.name), Type: cmp.Or(n.attr("type"), n.attr("role"), "Actual"), Codes: map[string][]string{}}
	for _, attached := range n.child("ConstraintAttachment").kids() {
		ref := attached.ref()
		ref.Class = attached.name
		c.Attached = append(c.Attached, ref)
	}
	for _, region := range n.all("CubeRegion") {
		for _, key := range region.children {
			if region.attr("include") != "false" && key.attr("include") != "false" && key.child("Value") != nil {
				c.Codes[key.attr("id")] = append(c.Codes[key.attr("id")], nodeTexts(key.all("Value"))...)
			}
		}
	}
	return c
}

package sdmx_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/etl/etl/internal/sdmx"
)

// describe returns a line for each field, then for each warning.
func describe(s *sdmx.Structure, ref string, strict sdmx.Strict) string {
	schema, err := s.Schema(sdmx.ParseRef(ref), strict)
	if err != nil {
		return err.Error()
	}
	var lines []string
	for _, f := range schema.Fields {
		line := fmt.Sprint(f.Role, " ", f.ID, " ", f.Title())
		if f.Codelist != nil {
			line += fmt.Sprint(" ", f.Codelist.Labels())
		}
		if f.PerObservation {
			line += " per observation"
		}
		lines = append(lines, line)
	}
	return strings.Join(append(lines, schema.Warnings...), "\n")
}

const (
	jsonStructures = `{"data":{
"dataflows":[{"id":"F","agencyID":"X","version":"1.0","name":"Flow","structure":"urn:sdmx:org.sdmx.infomodel.datastructure.DataStructure=X:D(1.0+.0)","annotations":[{"type":"UPDATE_DATA","title":"today"}]}],
"dataStructures":[{"id":"D","agencyID":"X","version":"1.2.0","dataStructureComponents":{
  "dimensionList":{"timeDimension":{"id":"TIME_PERIOD"},"dimensions":[{"id":"B","position":1},{"position":0,"conceptIdentity":"urn:sdmx:org.sdmx.infomodel.conceptscheme.Concept=X:CS(1.0).A"}]},
  "attributeList":{"attributes":[{"id":"FLAG","attributeRelationship":{"observation":{}}}]},"measureList":{"measures":[{"id":"OBS_VALUE"}]}}}],
"conceptSchemes":[{"id":"CS","agencyID":"X","concepts":[{"id":"A","names":{"fr":"Zone","en":"Area"},"coreRepresentation":{"enumeration":"urn:sdmx:org.sdmx.infomodel.codelist.Codelist=X:CL(1.0)"}}]}],
"codelists":[{"id":"CL","agencyID":"X","codelistExtensions":[{"codelist":"X:BASE(1.0)","exclusiveCodeSelection":{"wildcardedMemberValues":["z%"]}},{"codelist":"X:CL(1.0)"}]},
  {"id":"BASE","agencyID":"X","codes":[{"id":"a","name":{"fr":"Un","de":"Eins"}},{"id":"zz","name":"Out"}]}],
"dataConstraints":[{"id":"CR","role":"Actual","validFrom":"2026-01-01","annotations":[{"id":"obs_count","title":"7"}],"constraintAttachment":{"dataflows":["X:F(1.0)"]},"cubeRegions":[{"keyValues":[{"id":"A","values":[{"value":"a"},"b"]}]}]}]}}`

	xml3Structures = `<Structure><Structures>
<Dataflows><Dataflow id="F" agencyID="X" version="1.0"><Annotations><Annotation><AnnotationType>UPDATE_DATA</AnnotationType><AnnotationText>today</AnnotationText></Annotation></Annotations>
  <Structure>urn:sdmx:org.sdmx.infomodel.datastructure.DataStructure=X:D(1.0+.0)</Structure></Dataflow></Dataflows>
<ProvisionAgreements><ProvisionAgreement id="P"><Dataflow>X:F(1.0)</Dataflow></ProvisionAgreement></ProvisionAgreements>
<DataStructures><DataStructure id="D" agencyID="X" version="1.2.0"><DataStructureComponents>
  <DimensionList><TimeDimension id="TIME_PERIOD"/><Dimension id="B" position="2"/><Dimension position="1"><ConceptIdentity>X:CS(1.0).A</ConceptIdentity></Dimension></DimensionList>
  <Group id="G"><GroupDimension><DimensionReference>B</DimensionReference></GroupDimension></Group>
  <AttributeList><Attribute id="FLAG"><AttributeRelationship><Observation/></AttributeRelationship></Attribute></AttributeList><MeasureList><Measure id="OBS_VALUE"/></MeasureList>
</DataStructureComponents></DataStructure></DataStructures>
<ConceptSchemes><ConceptScheme id="CS" agencyID="X"><Concept id="A"><Name>Area</Name><CoreRepresentation><Enumeration>X:CL(1.0)</Enumeration></CoreRepresentation></Concept></ConceptScheme></ConceptSchemes>
<Codelists><Codelist id="CL" agencyID="X"><CodelistExtension><Codelist>X:BASE(1.0)</Codelist><InclusiveCodeSelection><MemberValue>a</MemberValue></InclusiveCodeSelection></CodelistExtension></Codelist>
  <Codelist id="BASE" agencyID="X"><Code id="a"><Name xml:lang="fr">Un</Name><Name xml:lang="de">Eins</Name></Code><Code id="zz"/></Codelist></Codelists>
<DataConstraints><DataConstraint id="CR" role="Actual" validFrom="2026-01-01"><Annotations><Annotation id="obs_count"><AnnotationTitle>7</AnnotationTitle></Annotation></Annotations>
  <ConstraintAttachment><Dataflow>X:F(1.0)</Dataflow></ConstraintAttachment><CubeRegion><KeyValue id="A"><Value>a</Value><Value>b</Value></KeyValue></CubeRegion></DataConstraint></DataConstraints>
</Structures></Structure>`

	xml20Structures = `<Structure><CodeLists><CodeList id="CL" agencyID="X"><Code value="a"><Description xml:lang="de">Eins</Description></Code></CodeList></CodeLists>
<Concepts><Concept id="A" agencyID="X"><Name>Area</Name></Concept><ConceptScheme id="CS"><Concept id="B"/><Concept id="TIME_PERIOD"/><Concept id="OBS_VALUE"/><Concept id="FLAG"/></ConceptScheme></Concepts>
<CategorySchemes><CategoryScheme id="T" agencyID="X"><Category id="1"><Category id="2"><DataflowRef><AgencyID>X</AgencyID><DataflowID>F</DataflowID></DataflowRef></Category></Category></CategoryScheme></CategorySchemes>
<Dataflows><Dataflow id="F" agencyID="X"><KeyFamilyRef><KeyFamilyID>D</KeyFamilyID><KeyFamilyAgencyID>X</KeyFamilyAgencyID></KeyFamilyRef></Dataflow></Dataflows>
<KeyFamilies><KeyFamily id="D" agencyID="X"><Components><Dimension conceptRef="A" codelist="CL"/><Dimension conceptRef="B"/><TimeDimension conceptRef="TIME_PERIOD"/>
  <PrimaryMeasure conceptRef="OBS_VALUE"/><Attribute conceptRef="FLAG" attachmentLevel="Observation"/></Components></KeyFamily></KeyFamilies></Structure>`
)

func TestEveryVersionGivesTheSameSchema(t *testing.T) {
	const want = "dimension A Area map[a:Eins]\ndimension B B\ntime TIME_PERIOD TIME_PERIOD\nmeasure OBS_VALUE OBS_VALUE\nattribute FLAG FLAG per observation"
	for _, message := range []string{jsonStructures, xml3Structures, xml20Structures} {
		s := structureOf(t, []byte(message))
		if got := describe(s, "X:F(1.0)", sdmx.Strict{}); got != want || len(s.Dataflows) != 1 {
			t.Errorf("%.30s: got %d flows and\n%s", message, len(s.Dataflows), got)
		}
		if message == xml20Structures {
			if c := s.Categorisations[0]; c.Source.String() != "X:F" || c.Target.String() != "X:T(1.0).1.2" {
				t.Errorf("got %v in %v", c.Source, c.Target)
			}
			continue
		}
		c := s.Constraints[0]
		got := []string{s.Dataflows[0].Annotation("UPDATE_DATA"), c.Type, c.ValidFrom, c.Annotation("obs_count"), c.Attached[0].String(), fmt.Sprint(c.Codes)}
		if want := []string{"today", "Actual", "2026-01-01", "7", "X:F(1.0)", "map[A:[a b]]"}; !reflect.DeepEqual(got, want) {
			t.Errorf("got %q", got)
		}
	}
}

func TestReferencesResolveExactlyFirst(t *testing.T) {
	structure := func(dsd, concept, codelist string) *sdmx.Structure {
		list := func(agency, version string) string {
			return fmt.Sprintf(`<Codelist id="CL" agencyID=%q version=%q><Code id="a"><Name>%[1]s%[2]s</Name></Code></Codelist>`, agency, version)
		}
		return structureOf(t, []byte(`<Structure><Dataflow id="F" agencyID="X"><Structure>`+dsd+`</Structure></Dataflow>`+
			list("Y", "3.0")+list("X", "1.9")+list("X", "1.10")+list("X", "1.0")+
			`<ConceptScheme id="CS" agencyID="X"><Concept id="A"><Name>Area</Name></Concept></ConceptScheme>
			<DataStructure id="D" agencyID="X"><DataStructureComponents><DimensionList><Dimension id="A"><ConceptIdentity>`+concept+`</ConceptIdentity>
			<LocalRepresentation><Enumeration>`+codelist+`</Enumeration></LocalRepresentation></Dimension></DimensionList></DataStructureComponents></DataStructure></Structure>`))
	}
	const dsd, concept, codelist, absent = "X:D(1.0)", "X:CS(1.0).A", "X:CL(1.9)", " is not in the structure message"
	all := sdmx.Strict{Structures: true, Codelists: true, Concepts: true, Dataflows: true}
	for _, c := range []struct {
		dsd, concept, codelist string
		strict                 sdmx.Strict
		want                   string
	}{
		{dsd, concept, codelist, all, "dimension A Area map[a:X1.9]"},
		{dsd, concept, "X:CL(2.0)", sdmx.Strict{Concepts: true}, "dimension A Area map[a:X1.10]\ncodelist X:CL(2.0)" + absent + "; using X:CL(1.10)"},
		{dsd, concept, "X:CL(2.0)", sdmx.Strict{Codelists: true}, "dimension A Area\ncodelist X:CL(2.0)" + absent + ", and X:CL(1.10) is no exact match"},
		{dsd, "X:OTHER(1.0).A", codelist, sdmx.Strict{}, "dimension A Area map[a:X1.9]\nconcept X:OTHER(1.0).A" + absent + "; using the one in X:CS(1.0)"},
		{dsd, "X:CS(2.0).A", codelist, sdmx.Strict{Concepts: true}, "dimension A A map[a:X1.9]\nconcept X:CS(2.0).A" + absent + ", and X:CS(1.0) is no exact match"},
		{"Z:D(1.0)", concept, codelist, sdmx.Strict{}, "dimension A Area map[a:X1.9]\ndata structure Z:D(1.0)" + absent + "; using X:D(1.0)"},
		{"Z:D(1.0)", concept, codelist, sdmx.Strict{Structures: true}, "no data structure for X:F: data structure Z:D(1.0)" + absent + ", and X:D(1.0) is no exact match"},
	} {
		if got := describe(structure(c.dsd, c.concept, c.codelist), "X:F", c.strict); got != c.want {
			t.Errorf("got\n%s\nwant\n%s", got, c.want)
		}
	}
	s, other := structure(dsd, concept, codelist), sdmx.ParseRef("X:F(9.0)")
	if s.Resolver(sdmx.Strict{}).Dataflow(other) == nil || s.Resolver(sdmx.Strict{Dataflows: true}).Dataflow(other) != nil {
		t.Error("a dataflow of another version must resolve unless strict")
	}
}

package sdmxtest

import (
	"bufio"
	"bytes"
	"encoding/xml"
	"strings"
)

const schemas = "http://www.sdmx.org/resources/sdmxml/schemas/"

// xmlWriter spells values as attributes or, in generic messages, as elements.
type xmlWriter struct {
	printer
	generic bool
	idName  string
}

func (x xmlWriter) value(id, text string) {
	if text == "" {
		return
	}
	if x.generic {
		x.print(`<generic:Value `, x.idName, `="`, id, `" value="`)
	} else {
		x.print(" ", id, `="`)
	}
	x.escaped(text)
	x.print(`"`)
	if x.generic {
		x.print("/>")
	}
}

func (x xmlWriter) escaped(text string) {
	if strings.ContainsAny(text, "<>&\"'\n\t") {
		_ = xml.EscapeText(x, []byte(text))
	} else {
		x.print(text)
	}
}

func (x xmlWriter) key(s *series) {
	for i, id := range Dimensions() {
		x.value(id, s.codes[i])
	}
}

func (x xmlWriter) attributes(s *series) {
	x.value("UNIT_MULT", s.unit)
	x.value("TITLE", s.title)
}

func (d Dataset) xml(p printer, format Format) {
	x := xmlWriter{p, strings.Contains(string(format), "generic"), "id"}
	root, version, atObservation := "StructureSpecificData", strings.Replace(string(format[4:7]), ".", "_", 1), "TIME_PERIOD"
	if x.generic {
		root = "GenericData"
	} else if format == Compact {
		root = "CompactData"
	}
	if format == Flat || format == GenericFlat {
		atObservation = "AllDimensions"
	}
	x.print(xml.Header, `<message:`, root, ` xmlns:message="`, schemas, "v", version, `/message" xmlns:common="`, schemas, "v", version, `/common"`,
		` xmlns:generic="`, schemas, "v", version, `/data/generic"><message:Header><message:ID>SAMPLE</message:ID><message:Test>true</message:Test>`)
	switch version {
	case "2_0":
		x.idName = "concept"
		x.print(`<message:KeyFamilyRef>DSD_SAMPLE</message:KeyFamilyRef>`)
	case "2_1":
		x.print(`<message:Structure structureID="S" dimensionAtObservation="`, atObservation, `"><common:StructureUsage><Ref agencyID="TEST" id="SAMPLE" version="1.0"/></common:StructureUsage></message:Structure>`)
	default:
		x.print(`<message:Structure structureID="S" dimensionAtObservation="TIME_PERIOD"><common:StructureUsage>urn:sdmx:org.sdmx.infomodel.datastructure.Dataflow=`, flow, `</common:StructureUsage></message:Structure>`)
	}
	x.print("</message:Header>\n<message:DataSet>\n")
	names := periods()
	for s := range d.series() {
		if x.generic {
			x.genericSeries(s, format, names)
		} else {
			x.specificSeries(s, format, names)
		}
	}
	x.print("</message:DataSet></message:", root, ">\n")
}

func (x xmlWriter) specificSeries(s *series, format Format, names []string) {
	if format == Groups {
		x.print(`<Group type="Sibling"`)
		for i, id := range Dimensions()[1:] {
			x.value(id, s.codes[i+1])
		}
		x.attributes(s)
		x.print("/>\n")
	}
	if format != Flat {
		x.print("<Series")
		x.key(s)
		if format != Groups {
			x.attributes(s)
		}
		x.print(">\n")
		defer x.print("</Series>\n")
	}
	for _, o := range s.observations {
		x.print("<Obs")
		if format == Flat {
			x.key(s)
			x.attributes(s)
		}
		x.value("TIME_PERIOD", names[o.month])
		x.value("OBS_VALUE", o.value)
		x.value("OBS_STATUS", o.flag())
		x.print("/>\n")
	}
}

func (x xmlWriter) genericSeries(s *series, format Format, names []string) {
	if format != GenericFlat {
		x.print("<generic:Series><generic:SeriesKey>")
		x.key(s)
		x.print("</generic:SeriesKey><generic:Attributes>")
		x.attributes(s)
		x.print("</generic:Attributes>\n")
		defer x.print("</generic:Series>\n")
	}
	for _, o := range s.observations {
		x.print("<generic:Obs>")
		switch format {
		case Generic20:
			x.print("<generic:Time>", names[o.month], "</generic:Time>")
		case Generic:
			x.print(`<generic:ObsDimension value="`, names[o.month], `"/>`)
		default:
			x.print("<generic:ObsKey>")
			x.key(s)
			x.value("TIME_PERIOD", names[o.month])
			x.print("</generic:ObsKey>")
		}
		if o.value != "" {
			x.print(`<generic:ObsValue value="`)
			x.escaped(o.value)
			x.print(`"/>`)
		}
		x.print("<generic:Attributes>")
		x.value("OBS_STATUS", o.flag())
		if format == GenericFlat {
			x.attributes(s)
		}
		x.print("</generic:Attributes></generic:Obs>\n")
	}
}

// Structure returns the dataflow with all that it refers to, in SDMX-ML 2.1.
func (d Dataset) Structure() []byte {
	var buf bytes.Buffer
	p := printer{bufio.NewWriter(&buf)}
	open := func(kind, id, name string) {
		p.print(`<s:`, kind, ` id="`, id, `" agencyID="TEST" version="1.0"><c:Name xml:lang="en">`, name, `</c:Name>`)
	}
	item := func(kind, id string) {
		p.print(`<s:`, kind, ` id="`, id, `"><c:Name xml:lang="en">`, label(id), `</c:Name></s:`, kind, ">\n")
	}
	p.print(xml.Header, `<m:Structure xmlns:m="`, schemas, `v2_1/message" xmlns:s="`, schemas, `v2_1/structure" xmlns:c="`, schemas, `v2_1/common">`,
		`<m:Header><m:ID>SAMPLE</m:ID><m:Test>true</m:Test></m:Header><m:Structures><s:Dataflows>`)
	open("Dataflow", "SAMPLE", "Sample data")
	p.print(`<s:Structure><Ref id="DSD_SAMPLE" agencyID="TEST" version="1.0"/></s:Structure></s:Dataflow></s:Dataflows><s:Codelists>`)
	codes := d.codes()
	for i, list := range append(codes[:], strings.Split(statuses, "")) {
		open("Codelist", "CL_"+append(Dimensions(), "OBS_STATUS")[i], "Sample codes")
		for _, code := range list {
			item("Code", code)
		}
		p.print("</s:Codelist>")
	}
	p.print("</s:Codelists><s:Concepts>")
	open("ConceptScheme", "CS", "Sample concepts")
	for _, id := range append(Dimensions(), "TIME_PERIOD", "OBS_VALUE", "OBS_STATUS", "UNIT_MULT", "TITLE") {
		item("Concept", id)
	}
	p.print("</s:ConceptScheme></s:Concepts><s:DataStructures>")
	open("DataStructure", "DSD_SAMPLE", "Sample structure")
	component := func(kind, id string, coded bool, more string) {
		p.print(`<s:`, kind, ` id="`, id, `"><s:ConceptIdentity><Ref id="`, id, `" maintainableParentID="CS" maintainableParentVersion="1.0" agencyID="TEST"/></s:ConceptIdentity>`)
		if coded {
			p.print(`<s:LocalRepresentation><s:Enumeration><Ref id="CL_`, id, `" agencyID="TEST" version="1.0"/></s:Enumeration></s:LocalRepresentation>`)
		}
		p.print(more, `</s:`, kind, ">\n")
	}
	p.print("<s:DataStructureComponents><s:DimensionList>")
	for _, id := range Dimensions() {
		component("Dimension", id, true, "")
	}
	component("TimeDimension", "TIME_PERIOD", false, "")
	p.print("</s:DimensionList><s:AttributeList>")
	component("Attribute", "OBS_STATUS", true, `<s:AttributeRelationship><s:PrimaryMeasure><Ref id="OBS_VALUE"/></s:PrimaryMeasure></s:AttributeRelationship>`)
	component("Attribute", "UNIT_MULT", false, "")
	if d.Awkward {
		component("Attribute", "TITLE", false, "")
	}
	p.print("</s:AttributeList><s:MeasureList>")
	component("PrimaryMeasure", "OBS_VALUE", false, "")
	p.print("</s:MeasureList></s:DataStructureComponents></s:DataStructure></s:DataStructures></m:Structures></m:Structure>\n")
	_ = p.Flush() // a buffer does not fail
	return buf.Bytes()
}

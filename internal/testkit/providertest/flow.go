package providertest

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"fmt"
	"html"
	"strings"
)

// Flow is a dataflow with its data.
type Flow struct {
	Agency, ID, Version string // defaults: TEST and 1.0
	Name                string
	// Updated is the update signal, as 2027-01-01T23:00:00+0100. It is served in
	// each provider's way: in annotations, as a constraint, in a list of tables.
	Updated    string
	Dimensions []Component // without time
	Attributes []Component
	Rows       [][]string // dimensions, period, value, attributes

	// A query for more rows than Limit is refused with a 413 or, with Capped, cut off there in silence.
	Limit  int
	Capped bool

	// These are served as they are, in place of what the fields above would make.
	Structure []byte
	Data      []byte
	DataFile  string
}

// Component is a dimension or attribute.
type Component struct {
	ID, Name string
	Codes    [][2]string // id and name
}

// Example returns a small flow: two countries, two sexes and five years make 20 rows.
func Example(id string) Flow {
	f := Flow{
		ID: id, Name: "Employment by sex", Updated: "2026-01-09T23:00:00+0100",
		Dimensions: []Component{
			{"sex", "Sex", [][2]string{{"F", "Females"}, {"M", "Males"}}},
			{"geo", "Reporting country", [][2]string{{"DE", "Germany"}, {"FR", "France"}, {"NA", "Namibia"}}},
		},
		Attributes: []Component{{"OBS_FLAG", "Flag", [][2]string{{"p", "provisional"}}}},
	}
	for _, sex := range []string{"F", "M"} {
		for _, geo := range []string{"DE", "NA"} {
			for year := 2020; year < 2025; year++ {
				f.Rows = append(f.Rows, []string{sex, geo, fmt.Sprint(year), fmt.Sprint(len(f.Rows) + 1), map[int]string{2024: "p"}[year]})
			}
		}
	}
	return f
}

func (f Flow) agency() string  { return cmp.Or(f.Agency, "TEST") }
func (f Flow) version() string { return cmp.Or(f.Version, "1.0") }

func (f Flow) names(id string) string {
	return fmt.Sprintf(`id="%s" agencyID="%s" version="%s"`, html.EscapeString(id), html.EscapeString(f.agency()), f.version())
}

func name(text string) string {
	return `<c:Name xml:lang="en">` + html.EscapeString(text) + `</c:Name>`
}

const namespace = "http://www.sdmx.org/resources/sdmxml/schemas/v2_1/"

func opening(root, messageID string) string {
	return fmt.Sprintf(`<?xml version="1.0" encoding="UTF-8"?>`+"\n"+
		`<m:%s xmlns:m="%[2]smessage" xmlns:s="%[2]sstructure" xmlns:c="%[2]scommon" xmlns:f="%[2]smessage/footer">`+"\n"+
		`<m:Header><m:ID>%s</m:ID><m:Test>true</m:Test><m:Prepared>2026-01-01T00:00:00Z</m:Prepared><m:Sender id="TEST"/>`, root, namespace, messageID)
}

func structureMessage(messageID, content string) []byte {
	return []byte(opening("Structure", messageID) + "</m:Header>\n<m:Structures>\n" + content + "</m:Structures></m:Structure>\n")
}

func (f Flow) dataflow() string {
	notes := ""
	if f.Updated != "" {
		for _, kind := range []string{"UPDATE_DATA", "LAST_UPDATE"} {
			notes += "<c:Annotation><c:AnnotationTitle>" + f.Updated + "</c:AnnotationTitle><c:AnnotationType>" + kind + "</c:AnnotationType></c:Annotation>"
		}
		notes = "<c:Annotations>" + notes + "</c:Annotations>"
	}
	return "<s:Dataflow " + f.names(f.ID) + ">" + notes + name(f.Name) + "<s:Structure><Ref " + f.names(f.ID) + ` class="DataStructure"/></s:Structure></s:Dataflow>` + "\n"
}

// StructureXML is the dataflow with its descendants, in SDMX-ML 2.1.
func (f Flow) StructureXML(messageID string) []byte {
	var codelists, concepts strings.Builder
	component := func(element string, c Component, inside string) string {
		fmt.Fprintf(&concepts, `<s:Concept id="%s">%s</s:Concept>`+"\n", c.ID, name(c.Name))
		text := fmt.Sprintf(`<s:%s id="%s"><s:ConceptIdentity><Ref id="%[2]s" maintainableParentID="CONCEPTS" maintainableParentVersion="%s" agencyID="%s" class="Concept"/></s:ConceptIdentity>`,
			element, c.ID, f.version(), html.EscapeString(f.agency()))
		if list := "CL_" + strings.ToUpper(c.ID); c.Codes != nil {
			text += "<s:LocalRepresentation><s:Enumeration><Ref " + f.names(list) + ` class="Codelist"/></s:Enumeration></s:LocalRepresentation>`
			codelists.WriteString("<s:Codelist " + f.names(list) + ">" + name(c.Name) + "\n")
			for _, code := range c.Codes {
				fmt.Fprintf(&codelists, `<s:Code id="%s">%s</s:Code>`+"\n", code[0], name(code[1]))
			}
			codelists.WriteString("</s:Codelist>\n")
		}
		return text + inside + "</s:" + element + ">\n"
	}
	components := "<s:DimensionList>\n"
	for _, d := range f.Dimensions {
		components += component("Dimension", d, "")
	}
	components += component("TimeDimension", Component{ID: "TIME_PERIOD", Name: "Time"}, "") + "</s:DimensionList><s:AttributeList>\n"
	for _, a := range f.Attributes {
		components += component("Attribute", a, `<s:AttributeRelationship><s:PrimaryMeasure><Ref id="OBS_VALUE"/></s:PrimaryMeasure></s:AttributeRelationship>`)
	}
	components += "</s:AttributeList><s:MeasureList>\n" + component("PrimaryMeasure", Component{ID: "OBS_VALUE", Name: "Observation value"}, "") + "</s:MeasureList>"
	return structureMessage(messageID, "<s:Dataflows>"+f.dataflow()+"</s:Dataflows>\n<s:Codelists>"+codelists.String()+"</s:Codelists>\n"+
		"<s:Concepts><s:ConceptScheme "+f.names("CONCEPTS")+">"+name("Concepts")+concepts.String()+"</s:ConceptScheme></s:Concepts>\n"+
		"<s:DataStructures><s:DataStructure "+f.names(f.ID)+">"+name(f.Name)+"<s:DataStructureComponents>"+components+
		"</s:DataStructureComponents></s:DataStructure></s:DataStructures>\n")
}

func (f Flow) columns() (ids []string) {
	for _, d := range f.Dimensions {
		ids = append(ids, d.ID)
	}
	ids = append(ids, "TIME_PERIOD", "OBS_VALUE")
	for _, a := range f.Attributes {
		ids = append(ids, a.ID)
	}
	return ids
}

// CSV is the data in SDMX-CSV 1.0, with Eurostat's LAST UPDATE column unless lastUpdate is empty.
func (f Flow) CSV(lastUpdate string) []byte {
	header, lead := []string{"DATAFLOW"}, []string{fmt.Sprintf("%s:%s(%s)", f.agency(), f.ID, f.version())}
	if lastUpdate != "" {
		header, lead = append(header, "LAST UPDATE"), append(lead, lastUpdate)
	}
	records := [][]string{append(header, f.columns()...)}
	for _, row := range f.Rows {
		records = append(records, append(lead[:len(lead):len(lead)], row...))
	}
	var out bytes.Buffer
	_ = csv.NewWriter(&out).WriteAll(records) // a buffer takes every write
	return out.Bytes()
}

// xml is the data in structure-specific SDMX-ML 2.1, with a series for each run of rows that share a key.
func (f Flow) xml(messageID string) []byte {
	out := bytes.NewBufferString(opening("StructureSpecificData", messageID))
	out.WriteString(`<m:Structure structureID="S" dimensionAtObservation="TIME_PERIOD"><c:StructureUsage><Ref ` + f.names(f.ID) +
		"/></c:StructureUsage></m:Structure></m:Header>\n<m:DataSet>\n")
	columns, series, closing := f.columns(), "", ""
	attributes := func(row []string, from, to int) (text string) {
		for i := from; i < to; i++ {
			if row[i] != "" {
				text += " " + columns[i] + `="` + html.EscapeString(row[i]) + `"`
			}
		}
		return text
	}
	for _, row := range f.Rows {
		if key := attributes(row, 0, len(f.Dimensions)); key != series {
			out.WriteString(closing + "<Series" + key + ">\n")
			series, closing = key, "</Series>\n"
		}
		out.WriteString("<Obs" + attributes(row, len(f.Dimensions), len(row)) + "/>\n")
	}
	out.WriteString(closing + "</m:DataSet></m:StructureSpecificData>\n")
	return out.Bytes()
}

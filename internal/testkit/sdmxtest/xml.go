package sdmxtest

import (
	"bytes"
	_ "embed"
	"encoding/xml"
	"strings"
	"text/template"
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

//go:embed structure.xml.tmpl
var structureTemplate string

// Structure returns the dataflow with all that it refers to, in SDMX-ML 2.1.
func (d Dataset) Structure() []byte {
	codes := d.codes()
	functions := template.FuncMap{
		"label": label, "dimensions": Dimensions, "schemas": func() string { return schemas },
		"coded": func() []string { return append(Dimensions(), "OBS_STATUS") },
		"codes": func(i int) []string { return append(codes[:], strings.Split(statuses, ""))[i] },
		"concepts": func() []string {
			return append(Dimensions(), "TIME_PERIOD", "OBS_VALUE", "OBS_STATUS", "UNIT_MULT", "TITLE")
		},
	}
	message := template.Must(template.New("structure").Funcs(functions).Parse(structureTemplate))
	var out bytes.Buffer
	if err := message.Execute(&out, d); err != nil {
		panic(err) // only a mistake in the template
	}
	return out.Bytes()
}

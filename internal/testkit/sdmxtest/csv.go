package sdmxtest

import "strings"

func (d Dataset) csv(p printer, format Format) {
	separator, lead, leadCells := ",", "STRUCTURE,STRUCTURE_ID,ACTION", "dataflow,"+flow+",I"
	switch format {
	case CSV1:
		lead, leadCells = "DATAFLOW", flow
	case CSVBoth:
		leadCells = "dataflow," + flow + ": Sample,I"
	case CSVNames:
		lead, leadCells = "STRUCTURE,STRUCTURE_ID,STRUCTURE_NAME,ACTION", "dataflow,"+flow+",Sample,I"
	case CSVLocal:
		separator = ";"
		lead, leadCells = strings.ReplaceAll(lead, ",", ";"), strings.ReplaceAll(leadCells, ",", ";")
	}
	cell := func(text string) {
		if strings.ContainsAny(text, "\"\n"+separator) {
			text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
		}
		p.print(separator, text)
	}
	put := func(text string, coded bool) {
		name := ""
		if coded && text != "" && (format == CSVBoth || format == CSVNames) {
			name = label(text)
		}
		if format == CSVBoth && name != "" {
			text += ": " + name
		}
		cell(text)
		if format == CSVNames {
			cell(name)
		}
	}
	row := func(s *series, period, value, status, unit, title string) {
		p.print(leadCells)
		for _, code := range s.codes {
			put(code, true)
		}
		if format == CSVLocal {
			value = strings.Replace(value, ".", ",", 1)
		}
		put(period, false)
		put(value, false)
		put(status, true)
		put(unit, false)
		if d.Awkward {
			put(title, false)
		}
		p.print("\r\n")
	}
	p.print(lead)
	for _, id := range append(Dimensions(), "TIME_PERIOD", "OBS_VALUE", "OBS_STATUS", "UNIT_MULT") {
		put(id, true)
	}
	if d.Awkward {
		put("TITLE", true)
	}
	p.print("\r\n")
	names := periods()
	for s := range d.series() {
		unit, title := s.unit, s.title
		if format == CSVPartial {
			unit, title = "", ""
		}
		for _, o := range s.observations {
			row(s, names[o.month], o.value, o.flag(), unit, title)
		}
		if format == CSVPartial {
			row(s, "", "", "", s.unit, s.title)
		}
	}
}

package sdmxtest

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

func quoted(text string) string {
	if text == "" {
		return "null"
	}
	raw, _ := json.Marshal(text) // a string does not fail
	return string(raw)
}

func jsonField(id string, codes []string) string {
	var values []string
	for _, code := range codes {
		values = append(values, fmt.Sprintf(`{"id":%s,"name":%s}`, quoted(code), quoted(label(code))))
	}
	return fmt.Sprintf(`{"id":%q,"name":%s,"values":[%s]}`, id, quoted(label(id)), strings.Join(values, ","))
}

// json puts the structure after the data, as most providers do.
func (d Dataset) json(p printer, format Format) {
	p.print(`{"meta":{"id":"SAMPLE","test":true},"data":{"dataSets":[{"action":"Information",`)
	if format == JSONFlat {
		p.print(`"observations":{`)
	} else {
		p.print(`"series":{`)
	}
	var titles []string
	comma := ""
	for s := range d.series() {
		key := strings.ReplaceAll(strings.Trim(fmt.Sprint(s.key), "[]"), " ", ":")
		attributes := strconv.Itoa(int(s.unit[0]-'0')/3) + ","
		if format == JSON1 && s.title != "" {
			attributes += strconv.Itoa(len(titles))
			titles = append(titles, `{"name":`+quoted(s.title)+"}")
		} else {
			attributes += quoted(s.title)
		}
		prefix, suffix := key+":", ","+attributes
		if format != JSONFlat {
			p.print(comma, `"`, key, `":{"attributes":[`, attributes, `],"observations":{`)
			prefix, suffix, comma = "", "", ""
		}
		for _, o := range s.observations {
			value, status := o.value, strings.Replace(strconv.Itoa(o.status), "-1", "null", 1)
			if value == "" || value[0] > '9' {
				value = quoted(value)
			}
			p.print(comma, `"`, prefix, strconv.Itoa(o.month), `":[`, value, ",", status, suffix, "]")
			comma = ","
		}
		if format != JSONFlat {
			p.print("}}\n")
		}
	}
	var key []string
	for i, codes := range d.codes() {
		key = append(key, jsonField(Dimensions()[i], codes))
	}
	title := `{"id":"TITLE"}`
	if format == JSON1 {
		title = `{"id":"TITLE","values":[` + strings.Join(titles, ",") + "]}"
	}
	levels := `"dimensions":{"series":[%s],"observation":[%s]},"attributes":{"observation":[%s],"series":[%s,%s]}`
	if format == JSONFlat {
		levels = `"dimensions":{"observation":[%s,%s]},"attributes":{"observation":[%s,%s,%s]}`
	}
	structure := `{"links":[{"rel":"dataflow","urn":"urn:sdmx:org.sdmx.infomodel.datastructure.Dataflow=` + flow + `"}],` + fmt.Sprintf(levels,
		strings.Join(key, ","), jsonField("TIME_PERIOD", periods()), jsonField("OBS_STATUS", strings.Split(statuses, "")), jsonField("UNIT_MULT", []string{"0", "3", "6"}), title) + "}"
	if format == JSON1 {
		p.print(`}}],"structure":`, structure, "}}\n")
	} else {
		p.print(`}}],"structures":[`, structure, "]}}\n")
	}
}

package sdmx

import (
	"strings"
	"testing"

	"github.com/etl/etl/internal/sdmx/obs"
)

// firstRow reads a message, and lists what its first observation has besides bookkeeping.
func firstRow(t *testing.T, text string, stored bool) (string, error) {
	src := Bytes("sample.csv", []byte(text))
	src.stored = stored
	m, err := ReadCurrent(t.Context(), src, Options{})
	if err != nil {
		return "", err
	}
	defer m.Close()
	var batch obs.Batch
	if err := m.Load(0, &batch); err != nil {
		return "", err
	}
	var cells []string
	for i, c := range m.Columns {
		if c.Role != obs.Extra {
			cells = append(cells, c.ID+"="+string(batch.Value(i, 0)))
		}
	}
	return strings.Join(append(cells, m.Warnings...), " "), nil
}

func TestCSVColumnsAndNumbers(t *testing.T) {
	const semicolons = "DATAFLOW;GEO;TIME_PERIOD;OBS_VALUE\nX:DF(1.0);DE;2020;1.234\n"
	for _, c := range []struct {
		text, want string
		stored     bool
	}{
		{
			text: "DATAFLOW,Our note,GEO,TIME_PERIOD,OBS_VALUE,Source (long)\nX:DF(1.0),checked,DE,2020,1,Census\n",
			want: "GEO=DE TIME_PERIOD=2020 OBS_VALUE=1 Our note=checked Source (long)=Census",
		},
		{
			text: "STRUCTURE[;],STRUCTURE_ID,ACTION,GEO,OBS_VALUE,CONTACT[],CONTACT[].MAIL[],CONTACT[].ROLE\ndataflow,X:DF(1.0),M,DE,1,a;b,x;y,z\n",
			want: `GEO=DE OBS_VALUE=1 CONTACT=["a","b"] CONTACT.MAIL=["x","y"] CONTACT.ROLE=z`,
		},
		{
			text: "DATAFLOW,OBS_VALUE,SURVEY: Survey,DATA_SOURCE: Source,UNIT_MULT: Multiplier,FLAG: Flag\n" +
				"X:DF(1.0),1,DHS: 2010-11,MICS: final report,3: 1000,p: provisional\n",
			want: "SURVEY=DHS: 2010-11 DATA_SOURCE=MICS: final report UNIT_MULT=3 FLAG=p",
		},
		{text: semicolons, want: "nothing tells whether the point in 1.234"},
		{text: semicolons, stored: true, want: "OBS_VALUE=1.234 the point in 1.234 is taken to mark decimals"},
		{text: semicolons + "X:DF(1.0);FR;2020;2.5\n", want: "OBS_VALUE=1.234"},
		{text: semicolons + "X:DF(1.0);FR;2020;2,5\n", want: "OBS_VALUE=1234"},
		{text: strings.ReplaceAll(semicolons, ";", "\t"), want: "OBS_VALUE=1.234"},
	} {
		got, err := firstRow(t, c.text, c.stored)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s\ngot  %s\nwant %s", c.text, got, c.want)
		}
	}
}

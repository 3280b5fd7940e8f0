package sdmx_test

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/etl/etl/internal/sdmx"
	"github.com/etl/etl/internal/sdmx/obs"
	"github.com/etl/etl/internal/sdmx/tables"
)

type reader func(context.Context, sdmx.Source, sdmx.Options) (*sdmx.Message, error)

// listing returns a line for each row, such as "A=x OBS_VALUE=1", then one for each warning.
func listing(t *testing.T, read reader, message string, options sdmx.Options) string {
	t.Helper()
	m, err := read(t.Context(), sdmx.Bytes("message", []byte(message)), options)
	if err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	var lines []string
	for _, record := range records(t, m) {
		var cells []string
		for _, id := range slices.Sorted(maps.Keys(record)) {
			cells = append(cells, strings.NewReplacer("TIME_PERIOD", "T", "OBS_VALUE", "V").Replace(id)+"="+record[id])
		}
		lines = append(lines, strings.Join(cells, " "))
	}
	for _, warning := range m.Warnings {
		lines = append(lines, "! "+warning)
	}
	return strings.Join(lines, "\n")
}

func specific(body string) string {
	return "<StructureSpecificData><Header/>" + body + "</StructureSpecificData>"
}

// keyAB describes data with the dimensions A, B and TIME_PERIOD.
const keyAB = `<Structure><Structures><DataStructures><DataStructure id="D" agencyID="X"><DataStructureComponents>
<DimensionList><Dimension id="A"/><Dimension id="B"/><TimeDimension id="TIME_PERIOD"/></DimensionList>
<AttributeList><Attribute id="UNIT"/><Attribute id="FLAG"/></AttributeList><MeasureList><PrimaryMeasure id="OBS_VALUE"/></MeasureList>
</DataStructureComponents></DataStructure></DataStructures></Structures></Structure>`

type example struct{ name, message, want string }

func examples() []example {
	return []example{
		{"ECB", "KEY,FREQ,TIME_PERIOD,OBS_VALUE,TITLE\nEXR.M,M,2020-01,1.1,\"Dollar, euro\"\n", "FREQ=M V=1.1 T=2020-01 TITLE=Dollar, euro"},
		{"BIS", "FREQ,REF_AREA,UNIT_MULT,TIME_PERIOD,OBS_VALUE\nQ,US,,2020-Q1,NaN\n", "FREQ=Q V=NaN REF_AREA=US T=2020-Q1"},
		{"BIS with labels", "FREQ:Frequency,TIME_PERIOD:Time period,OBS_VALUE:Value\nM: Monthly,2020-01,2\n", "FREQ=M V=2 T=2020-01"},
		{"Bundesbank", "\ufeffDATAFLOW;BBK_ID;TIME_PERIOD;OBS_VALUE\nBBK:X(1.0);a;2020;.\nBBK:X(1.0);a;2021;1,125\n", "BBK_ID=a V=NaN T=2020\nBBK_ID=a V=1.125 T=2021"},
		{"Norges Bank", "FREQ;Frequency;CUR;Base Currency;DECIMALS;TIME_PERIOD;OBS_VALUE\nB;Business;USD;US dollar;4;2020;1\u00a0234,5\nB;Business;USD;US dollar;4;2021;8,125\n",
			"CUR=USD DECIMALS=4 FREQ=B V=1234.5 T=2020\nCUR=USD DECIMALS=4 FREQ=B V=8.125 T=2021"},
		{"Norges Bank in English", "FREQ;Frequency;TIME_PERIOD;OBS_VALUE\nA;Annual;2020;1,234\nA;Annual;2021;1,234,567.5\nA;Annual;2022;1,2,3\n", "FREQ=A V=1234 T=2020\nFREQ=A V=1234567.5 T=2021\nFREQ=A V=1,2,3 T=2022"},
		{"quoted header, tabs and old line ends", "\"DATAFLOW\"\t\"A\"\t\"OBS_VALUE\"\rX:D(1.0)\t020110\t1\r\t\t\r", "A=020110 V=1"},
		{"no time dimension, empty last column", "DATAFLOW,A,OBS_VALUE,\nX:D(1.0),a,1,", "A=a V=1"},
		{"padded cells and a blank line", "STRUCTURE, STRUCTURE_ID, ACTION, A, OBS_VALUE\n  \ndataflow, X:D, I, a, 1\n", "A=a V=1"},
		{"moved columns", "A,OBS_VALUE,ACTION,STRUCTURE_ID,STRUCTURE\na,1,I,X:D,dataflow\n", "A=a V=1"},
		{"a dimension called ACTION", "STRUCTURE,STRUCTURE_ID,ACTION,ACTION,OBS_VALUE\ndataflow,X:D,I,D,1\n", "ACTION=D V=1"},
		{"the same in 1.0", "DATAFLOW,ACTION,OBS_VALUE\nX:D,D,1\n", "ACTION=D V=1"},
		{"IMF's empty result", "STRUCTURE[;],STRUCTURE_ID,ACTION,A,TIME_PERIOD,OBS_VALUE,UNIT\ndataflow,X:D(1.0),R,,,,USD\n", ""},
		{"keys and a custom column", "STRUCTURE,STRUCTURE_ID,ACTION,SERIES_KEY,OBS_KEY,A,OBS_VALUE,My note\ndataflow,X:D,I,a,a.1,a,1,hm\n",
			"A=a My note=hm V=1"},
		{"text that looks labelled", "DATAFLOW,A: Area,OBS_VALUE,NOTE: Note\nX:D(1.0): Flow,a: Ah: so,1,Source: one\nX:D(1.0): Flow,b: Be,2,Source: two\n", "A=a NOTE=Source: one V=1\nA=b NOTE=Source: two V=2"},
		{"one text that looks labelled", "DATAFLOW,A: Area,OBS_VALUE,NOTE: Note,FLAG: Flag\nX:D(1.0),Ab: Ah,1,Source: one,p: provisional\n", "A=Ab FLAG=p NOTE=Source: one V=1"},
		{"UNICEF", "AREA,Geographic area,SEX,Sex,TIME_PERIOD,OBS_VALUE\nAF,Afghanistan,_T,Total,2010-2014,<1\n", "AREA=AF V=<1 SEX=_T T=2010-2014"},
		{"one name is no label", "FREQ,Country,OBS_VALUE\nA,Chad,1\n", "Country=Chad FREQ=A V=1"},
		{"a value of several codes", `{"data":{"structures":[{"dimensions":{"observation":[{"id":"A","values":[{"id":"a"}]}]},
			"attributes":{"observation":[{"id":"L","values":[{"ids":["p","q"]}]}]}}],"dataSets":[{"observations":{"0":[1,0]}}]}}`, `A=a L=["p","q"] V=1`},
		{"lists and languages", "STRUCTURE[|],STRUCTURE_ID,A,OBS_VALUE,L[]: List,N[en|fr]\ndataflow,X:D,a,1,x: Ex|y: Why,en:Yes|no|fr:Oui\ndataflow,X:D,b,2,x: Ex,\"\"\"en:1|fr:un\"\"|\"\"en:2\"\"\"\n",
			`A=a L=["x","y"] N={"en":"Yes|no","fr":"Oui"} V=1` + "\n" + `A=b L=x N=[{"en":"1","fr":"un"},{"en":"2"}] V=2`},
		{"attribute rows", "STRUCTURE,STRUCTURE_ID,A,B,TIME_PERIOD,OBS_VALUE,UNIT\ndataflow,X:D,a,~,~,,kg\ndataflow,X:D,a,x,2020,1,\ndataflow,X:D,a,y,2020,2,\ndataflow,X:D,a,y,,,t\n",
			"A=a B=x V=1 T=2020 UNIT=kg\nA=a B=y V=2 T=2020 UNIT=t"},
		{"mixed structures", "STRUCTURE,STRUCTURE_ID,A,OBS_VALUE\ndataflow,X:D(1.0),a,1\ndataflow,X:D(2.0),a,2\n", "A=a V=1 STRUCTURE_ID=X:D(1.0)\nA=a V=2 STRUCTURE_ID=X:D(2.0)"},

		{"a group after its series, and TIME", `<CompactData><DataSet><Series A="a" F="M"><Obs TIME="2020" OBS_VALUE="1"/></Series><Sibling A="a" UNIT="kg"/><Sibling A="b" UNIT="t"/></DataSet></CompactData>`, "A=a F=M V=1 T=2020 UNIT=kg"},
		{"groups stay in their data set", specific(`<DataSet><Group A="a" UNIT="kg"/><Obs A="a" OBS_VALUE="1"/></DataSet><DataSet><Obs A="a" OBS_VALUE="2"/></DataSet>`), "A=a V=1 UNIT=kg\nA=a V=2"},
		{"the nearest level wins", specific(`<DataSet U="1"><Series A="a" U="2"><Obs TIME_PERIOD="2020" U="3"/><Obs TIME_PERIOD="2021"/></Series><Series A="b"><Obs TIME_PERIOD="2020"/></Series></DataSet>`), "A=a T=2020 U=3\nA=a T=2021 U=2\nA=b T=2020 U=1"},
		{"Atts and Comp", specific(`<DataSet><Atts A="a"><Comp id="L"><Value>x</Value><Value>y</Value></Comp></Atts><Obs A="a"><Comp id="OBS_VALUE"><Value>4</Value></Comp><Comp id="N"><Value><Text lang="fr">Oui</Text></Value></Comp></Obs></DataSet>`), `A=a L=["x","y"] N={"fr":"Oui"} V=4`},
		{"MessageGroup", `<MessageGroup><Header/><DataSet keyFamilyURI="u"><KeyFamilyRef>K</KeyFamilyRef><Series><SeriesKey><Value concept="A" value="a"/></SeriesKey><Obs><Time> 2020 </Time><ObsValue value="1"/></Obs><Annotations><Annotation/></Annotations></Series></DataSet></MessageGroup>`, "A=a V=1 T=2020"},
		{"2.0 cross-sectional", `<CrossSectionalData><DataSet F="A"><Group TIME="2020"><Section A="a"><Births value="1" FLAG="p"/><Deaths value="2"/></Section></Group></DataSet></CrossSectionalData>`, "A=a F=A FLAG=p MEASURE=Births V=1 T=2020\nA=a F=A MEASURE=Deaths V=2 T=2020"},
		{"2.0 cross-sectional, with no value", `<CrossSectionalData><DataSet><Group TIME="2020"><Section A="a"><Births FLAG="m"/></Section></Group></DataSet></CrossSectionalData>`, "A=a FLAG=m MEASURE=Births T=2020"},
		{"2.0 utility", `<UtilityData><DataSet><Series UNIT="kg"><Key><A>a</A></Key><Obs FLAG="p"><TIME_PERIOD>2020</TIME_PERIOD><OBS_VALUE>1</OBS_VALUE></Obs></Series></DataSet></UtilityData>`, "A=a FLAG=p V=1 T=2020 UNIT=kg"},
		{"inside SOAP", `<s:Envelope><s:Header/><s:Body><GetDataResponse>` + specific(`<DataSet><Obs A="a" OBS_VALUE="1"/></DataSet>`) + `</GetDataResponse></s:Body></s:Envelope>`, "A=a V=1"},
		{"Latin-1", "<?xml version='1.0' encoding='ISO-8859-1'?>" + specific("<DataSet><Obs A='\xe9' OBS_VALUE='1'/></DataSet>"), "A=é V=1"},
		{"a note beside data", specific(`<DataSet><Obs TIME_PERIOD="soon" OBS_VALUE="1"><Odd/></Obs></DataSet><Footer><Message code="200" severity="Information"><Text>Provisional</Text></Message></Footer>`),
			"V=1 T=soon\n! <Odd> is no part of an SDMX data message and was passed over\n! the provider notes: \"Provisional\"\n! periods such as \"soon\" have no known form, and so no PERIOD_START"},

		{"members in any order", `{"data":{"dataSets":[{"series":{"1":{"observations":{"0":["1.50",null,7]},"attributes":[0]}},"structure":1}],"structures":[{},{
			"attributes":{"series":[{"id":"UNIT","values":[{"value":"k\"g"}]}],"observation":[{"id":"FLAG","default":"A"}]},
			"dimensions":{"dataset":[{"id":"F","values":[{"id":"M"}]}],"series":[{"id":"A","values":[null,{"id":"a"}]}],"observation":[{"id":"YEAR","role":"time","values":[{"value":2020}]}]}}]},"errors":[]}`,
			`A=a F=M FLAG=A V=1.50 T=2020 UNIT=k"g`},
		{"dimension groups, literals and measures", `{"data":{"structures":[{"dimensions":{"observation":[{"id":"A","values":[{"id":"a"},{"id":"b"}]},{"id":"B","values":[{"id":"x"}]}]},
			"measures":{"observation":[{"id":"LOW"},{"id":"HIGH"}]},"attributes":{"dimensionGroup":[{"id":"N","default":"none"},{"id":"E","values":[]}],"observation":[{"id":"L"}]}}],
			"dataSets":[{"observations":{"0:0":[1,2,["p","q,]"]],"1:0":[3,4,5]},"dimensionGroupAttributes":{"0:":[{"fr":"Oui","en":"Yes"},0]}}]}}`,
			`A=a B=x HIGH=2 L=["p","q,]"] LOW=1 N={"en":"Yes","fr":"Oui"}` + "\nA=b B=x HIGH=4 L=5 LOW=3 N=none\n! E points into its list of values, which the provider left empty"},
	}
}

func TestFlavoursAndDialects(t *testing.T) {
	for _, e := range examples() {
		t.Run(e.name, func(t *testing.T) {
			if got := listing(t, sdmx.Read, e.message, sdmx.Options{}); got != e.want {
				t.Errorf("got\n%s\nwant\n%s", got, e.want)
			}
		})
	}
}

func TestActions(t *testing.T) {
	const (
		first = `<DataSet><Series A="b" B="x" UNIT="kg"><Obs TIME_PERIOD="2021" OBS_VALUE="3"/></Series>
			<Series A="a" B="x" UNIT="kg"><Obs TIME_PERIOD="2021" OBS_VALUE="2" FLAG="p"/><Obs TIME_PERIOD="2020" OBS_VALUE="1"/></Series></DataSet>`
		a20, a21, b21 = "A=a B=x V=1 T=2020 UNIT=kg\n", "A=a B=x FLAG=p V=2 T=2021 UNIT=kg\n", "A=b B=x V=3 T=2021 UNIT=kg"
		header        = "STRUCTURE,STRUCTURE_ID,ACTION,A,B,TIME_PERIOD,OBS_VALUE,FLAG\n"
		layout        = `"structure":{"dimensions":{"series":[{"id":"A","values":[{"id":"a"},{"id":"b"}]},{"id":"B","values":[{"id":"x"}]}],"observation":[{"id":"TIME_PERIOD","values":[{"id":"2020"},{"id":"2021"}]}]},
			"attributes":{"observation":[{"id":"FLAG","default":"A","values":[{"id":"A"}]}]}}`
	)
	then := func(action, body string) string {
		return specific(first + `<DataSet action="` + action + `">` + body + "</DataSet>")
	}
	rows := func(rows ...string) string {
		return header + "datastructure,X:D(1.0)," + strings.Join(rows, "\ndatastructure,X:D(1.0),")
	}
	options := sdmx.Options{Structure: structureOf(t, []byte(keyAB))}
	for _, e := range []example{
		{"append merges", then("Append", `<Series A="a" B="x"><Obs TIME_PERIOD="2021" OBS_VALUE="9"/></Series>`), a20 + "A=a B=x FLAG=p V=9 T=2021 UNIT=kg\n" + b21},
		{"replace keeps the series' attributes", then("Replace", `<Series A="a" B="x"><Obs TIME_PERIOD="2021" OBS_VALUE="9"/></Series>`), a20 + "A=a B=x V=9 T=2021 UNIT=kg\n" + b21},
		{"a series' new attribute", then("Append", `<Series A="b" B="x" UNIT="t"/>`), a20 + a21 + "A=b B=x V=3 T=2021 UNIT=t"},
		{"a data set's attribute stays in it", specific(first + `<DataSet UNIT="t"><Series A="c" B="x"><Obs TIME_PERIOD="2020"/></Series></DataSet>`), a20 + a21 + b21 + "\nA=c B=x T=2020 UNIT=t"},
		{"delete an observation", then("Delete", `<Series A="a" B="x" UNIT="kg"><Obs TIME_PERIOD="2020"/></Series>`), a21 + b21},
		{"delete a flag", then("Delete", `<Series A="a" B="x"><Obs TIME_PERIOD="2021" FLAG="p"/></Series>`), a20 + "A=a B=x V=2 T=2021 UNIT=kg\n" + b21},
		{"delete a series", specific(first + `<DataSet action="Delete" UNIT="kg"><Series A="a" B="x"/></DataSet>`), b21},
		{"delete a series' attribute", then("Delete", `<Series A="b" B="x" UNIT="kg"/>`), a20 + a21 + "A=b B=x V=3 T=2021"},
		{"an empty deletion", then("Delete", ""), a20 + a21 + b21},
		{"wildcards, in order", rows("I,a,x,2020,1,p", "I,b,x,2020,2,p", "I,a,y,2020,3,p", "D,,x,,,", "M,b,x,2020,4,", "D,a,~,,,-"), "A=a B=y V=3 T=2020\nA=b B=x V=4 T=2020"},
		{"a repeated row", rows("I,a,x,2020,1,", "I,a,x,2020,1.0,", "I,a,x,2020,,p"), "A=a B=x FLAG=p V=1.0 T=2020"},
		{"JSON", `{` + layout + `,"dataSets":[{"series":{"0:0":{"observations":{"0":[1],"1":[2]}},"1:0":{"observations":{"0":[3]}}}},{"series":{"0:0":{"observations":{"0":[]}},"1:0":{}},"action":"Delete"}]}`, "A=a B=x FLAG=A V=2 T=2021"},
		{"the wrong structure merges nothing", "DATAFLOW,A,UNIT,TIME_PERIOD,OBS_VALUE\nX:D(1.0),a,kg,2020,1\nX:D(1.0),a,t,2020,2\n",
			"A=a V=1 T=2020 UNIT=kg\nA=a V=2 T=2020 UNIT=t\n! the data lacks B, which X:D(1.0) has as dimensions; is it the right structure?"},
	} {
		t.Run(e.name, func(t *testing.T) {
			if got := listing(t, sdmx.ReadCurrent, e.message, options); got != e.want {
				t.Errorf("got\n%s\nwant\n%s", got, e.want)
			}
		})
	}
}

func TestTwoValuesForOneObservationAreRefused(t *testing.T) {
	series := func(value string) string {
		return `<Series A="a"><Obs TIME_PERIOD="2020" OBS_VALUE="` + value + `"/></Series>`
	}
	for name, message := range map[string]string{
		"CSV":              "DATAFLOW,A,TIME_PERIOD,OBS_VALUE\nX:D,a,2020,1\nX:D,b,2020,5\nX:D,a,2020,2\n",
		"as information":   specific(`<DataSet action="Information">` + series("1") + series("2") + "</DataSet>"),
		"in two data sets": specific("<DataSet>" + series("1") + "</DataSet><DataSet>" + series("2") + "</DataSet>"),
		"a second measure": `{"data":{"structures":[{"dimensions":{"observation":[{"id":"A","values":[{"id":"a"}]},{"id":"TIME_PERIOD","values":[{"id":"2020"}]}]},
			"measures":{"observation":[{"id":"LOW"},{"id":"HIGH"}]}}],"dataSets":[{"observations":{"0:0":[0,1],"0:0":[0,2]}}]}}`,
	} {
		_, err := sdmx.ReadCurrent(t.Context(), sdmx.Bytes("message", []byte(message)), sdmx.Options{})
		if !errors.Is(err, obs.ErrConflict) || !strings.Contains(err.Error(), `"a.2020" is both "1" and "2"`) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

// FuzzRead demands that whatever is read can be sorted and hashed, and never gains rows.
func FuzzRead(f *testing.F) {
	for _, e := range examples() {
		f.Add([]byte(e.message), false)
	}
	f.Add([]byte(keyAB), true)
	f.Add([]byte(jsonStructures), true)
	structure := structureOf(f, []byte(keyAB))
	f.Fuzz(func(t *testing.T, message []byte, described bool) {
		src, options := sdmx.Bytes("message", message), sdmx.Options{}
		if described {
			options.Structure = structure
		}
		if s, err := sdmx.ReadStructure(t.Context(), src); err == nil {
			_, _ = s.Schema(sdmx.Ref{}, sdmx.Strict{})
		}
		m, err := sdmx.Read(t.Context(), src, options)
		if err != nil {
			return
		}
		defer m.Close()
		current, _, err := m.Current(t.Context())
		if errors.Is(err, obs.ErrConflict) {
			return
		} else if err != nil {
			t.Fatal(err)
		}
		defer current.Close()
		if _, err := m.ContentHash(t.Context()); err != nil || current.Rows > m.Rows {
			t.Errorf("%d rows became %d: %v", m.Rows, current.Rows, err)
		}
		if err := tables.Of(m, true).WriteParquet(t.Context(), io.Discard); err != nil {
			t.Error(err)
		}
	})
}

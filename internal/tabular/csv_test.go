package tabular

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"

	"github.com/etl/etl/internal/platform/textfile"
)

const (
	cleanCSV = "Country,Code,Date,Value\n" +
		"Namibia,NA,2020-01-15,1234.5\nCôte d'Ivoire,CI,2020-02-03,\n's-Hertogenbosch,NL,2020-12-31,-0.25\n"
	cleanTable = "country VARCHAR, code VARCHAR, date DATE, value DOUBLE; " +
		"Namibia|NA|2020-01-15|1234.5; Côte d'Ivoire|CI|2020-02-03|∅; 's-Hertogenbosch|NL|2020-12-31|-0.25"
)

func swap(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanCSV) }

func encode(e encoding.Encoding, text string) string {
	out, err := e.NewEncoder().String(text)
	check(err)
	return out
}

func TestSavedAnotherWay(t *testing.T) {
	dates := func(a, b, c string) string { return swap("2020-01-15", a, "2020-02-03", b, "2020-12-31", c) }
	var cases []testCase
	for name, content := range map[string]string{
		"clean":                cleanCSV,
		"semicolons":           swap(",", ";"),
		"tabs":                 swap(",", "\t"),
		"bars":                 swap(",", "|"),
		"decimal commas":       swap(",", ";", ".", ","),
		"quoted decimal comma": swap("1234.5", `"1234,5"`, "-0.25", `"-0,25"`),
		"thousands":            swap("1234.5", `"1,234.5"`),
		"German thousands":     swap(",", ";", "1234.5", "1.234,5", ".", ","),
		"French thousands":     swap(",", ";", "1234.5", "1\u202f234,5", ".", ","),
		"Swiss thousands":      swap("1234.5", "1’234.5"),
		"typographic":          swap("-0.25", "−0.25", "1234.5", "１２３４．５"),
		"exponent":             swap("1234.5", "1.2345E+03"),
		"markers":              swap("03,", "03,#N/A"),
		"BOM":                  textfile.Mark + cleanCSV,
		"CRLF":                 swap("\n", "\r\n"),
		"CR":                   swap("\n", "\r"),
		"mixed line ends":      strings.Replace(cleanCSV, "\n", "\r\n", 2),
		"no last line end":     strings.TrimSpace(cleanCSV),
		"UTF-16 LE":            encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), swap(",", "\t")),
		"UTF-16 BE":            encode(unicode.UTF16(unicode.BigEndian, unicode.UseBOM), cleanCSV),
		"decomposed":           swap("ô", "o\u0302"),
		"spaces":               swap(",", " , "),
		"spaces and quotes":    swap(",NA,", `, "NA" ,`),
		"title":                "Cases, by country\n\n" + cleanCSV,
		"padded title":         "Cases,,,\n,,,\n" + cleanCSV,
		"details":              "Source,WHO\nUpdated,2024-05-02\n\n" + cleanCSV,
		"comments":             "# made by, someone\n# licence\n" + cleanCSV,
		"sep line":             "sep=;\n" + swap(",", ";"),
		"empty rows":           swap("\n", "\n\n  \n,,,\n"),
		"last delimiter":       swap("\n", ",\n"),
		"only rows end so":     swap("Value\n", "Value\n", "\n", ",\n"),
		"only the header does": swap("Value\n", "Value,\n"),
		"empty first column":   "," + strings.TrimSuffix(swap("\n", "\n,"), ","),
		"day first":            dates("15/01/2020", "03/02/2020", "31/12/2020"),
		"month first":          dates("1/15/2020", "2/3/2020", "12/31/2020"),
		"dots":                 dates("15.01.2020", "3.2.2020", "31. 12. 2020"),
		"year first":           dates("2020/01/15", "2020-2-3", "2020.12.31"),
		"month names":          dates("15 Jan 2020", `"February 3, 2020"`, "31-DEC-2020"),
		"midnights":            dates("2020-01-15 00:00:00", "2020-02-03T00:00:00Z", "12/31/2020 12:00 AM"),
	} {
		cases = append(cases, testCase{name, content, "", cleanTable})
	}
	runCases(t, "csv", cases)
}

func TestFilesNamedTSV(t *testing.T) {
	runCases(t, "tsv", []testCase{
		{"commas after all", cleanCSV, "", cleanTable},
		{"Eurostat", "a,b,c,geo\t2020\nA,B,C,FR\t1\n", "", "a_b_c_geo VARCHAR, _2020 BIGINT; A,B,C,FR|1"},
		{"one column", "name\nChad\nKorea,Rep.\n", "", "name VARCHAR; Chad; Korea,Rep."},
	})
}

func TestValues(t *testing.T) {
	runCases(t, "csv", []testCase{
		{"zeros", "fips,n\n01001,1\n56045,0\n", "", "fips VARCHAR, n BIGINT; 01001|1; 56045|0"},
		{"zeros as a number", "m\n01\n12\n", "types: {m: integer}", "m BIGINT; 1; 12"},
		{"only Namibia", "code,n\nNA,NA\nNA,2\n", "", "code VARCHAR, n BIGINT; NA|∅; NA|2"},
		{"a late word", "n\n" + strings.Repeat("1\n", 30_000) + "x\n1\n", "", "n VARCHAR; " + strings.Repeat("1; ", 30_000) + "x; 1"},
		{"a late fraction", "n\n1\n2\n2.5\n", "", "n DOUBLE; 1.0; 2.0; 2.5"},
		{"whole with a point", "year\n2020.0\n2021.0\n", "", "year BIGINT; 2020; 2021"},
		{"64 bits", "a,b\n9223372036854775807,9223372036854775808\n", "", "a BIGINT, b VARCHAR; 9223372036854775807|9223372036854775808"},
		{"infinity", "a,b\ninf,INF\n1,INF\n", "", "a DOUBLE, b VARCHAR; inf|INF; 1.0|INF"},
		{"booleans", "a\nTRUE\nfalse\n", "", "a BOOLEAN; true; false"},
		{"dashes", "k,n\na,1\nb,-\n", "", "k VARCHAR, n VARCHAR; a|1; b|-"},
		{"declared missing", "k,n\n-,1\nb,-\nc,-999\n", "missing: ['-', -999]", "k VARCHAR, n BIGINT; ∅|1; b|∅; c|∅"},
		{"asked for a number", "k,n\na,1\nb,<5\n", "types: {n: number}", `!line 3 ~ "<5" ~ read.missing`},
		{"asked for an integer", "n\n1\n1.5\n", "types: {n: integer}", `!"1.5" ~ no integer`},
		{"asked for text", "n,d\n1.10,01/02/2020\n", "types: {n: text, d: text}", "n VARCHAR, d VARCHAR; 1.10|01/02/2020"},
		{"no rows", "a,b\n", "", "a VARCHAR, b VARCHAR"},
		{"one null", "n\n1\nNA\n", "", "n BIGINT; 1; ∅"},

		{"1,234", "k,n\na,\"1,234\"\n", "", `!line 2 ~ "1,234" ~ decimal`},
		{"1,234 as thousands", "k,n\na,\"1,234\"\n", "decimal: .", "k VARCHAR, n BIGINT; a|1234"},
		{"1,234 as decimals", "k,n\na,\"1,234\"\n", "decimal: ','", "k VARCHAR, n DOUBLE; a|1.234"},
		{"1,234 among millions", "n;k\n1,234;a\n1,234,567;b\n", "", "n BIGINT, k VARCHAR; 1234|a; 1234567|b"},
		{"1.234", "k,n\na,1.234\n", "", "k VARCHAR, n DOUBLE; a|1.234"},
		{"1.234 with semicolons", "k;n\na;1.234\n", "", "!decimal"},
		{"1.234 with tabs", "k\tn\na\t1.234\n", "", "k VARCHAR, n DOUBLE; a|1.234"},
		{"1.234 and 987 with tabs", "k\tn\na\t1.234\nb\t987\n", "", "!decimal"},
		{"1.234 beside 0,5", "n;m\n1.234;0,5\n", "", "n BIGINT, m DOUBLE; 1234|0.5"},
		{"both marks", "k;n\na;1.5\nb;2,5\n", "", `!"2,5" ~ "1.5"`},
		{"against the stated mark", "k;n\na;1.5\n", "decimal: ','", "!read.decimal"},
		{"brackets", "k,n\na,1\nb,(12)\n", "", "!(12) ~ types"},
		{"brackets as numbers", "k,n\na,3-\nb,(12.5)\n", "types: {n: number}", "k VARCHAR, n DOUBLE; a|-3.0; b|-12.5"},

		{"days up to 12", "d\n01/02/2020\n03/04/2020\n", "", `!line 2 ~ "%d/%m/%Y" ~ "%m/%d/%Y"`},
		{"day first, stated", "d\n01/02/2020\n3/4/2020\n", "date_format: '%d/%m/%Y'", "d DATE; 2020-02-01; 2020-04-03"},
		{"month first, stated", "d\n01/02/2020\n", "date_format: '%m/%d/%Y'", "d DATE; 2020-01-02"},
		{"stated wrongly", "d\n01/02/2020\n13/02/2020\n", "date_format: '%m/%d/%Y'", "!13/02/2020 ~ does not match"},
		{"another column tells", "a,b\n01/02/2020,13/02/2020\n", "", "a DATE, b DATE; 2020-02-01|2020-02-13"},
		{"both orders", "d\n13/02/2020\n02/13/2020\n", "", "!month first ~ day first"},
		{"short years", "d\n13/01/20\n", "", `!two-digit ~ "%d/%m/%y"`},
		{"short years by name", "d\n13-Jan-20\n", "", `!"%d-%b-%y"`},
		{"short years, stated", "d\n13/01/20\n", "date_format: '%d/%m/%y'", "d DATE; 2020-01-13"},
		{"months, stated", "d,n\n2020M01,5\n", "date_format: '%YM%m'", "d DATE, n BIGINT; 2020-01-01|5"},
		{"digits, stated", "d,n\n20200115,5\n", "date_format: '%Y%m%d'", "d DATE, n BIGINT; 2020-01-15|5"},
		{"serials", "date,n\n43845,43845\n", "", "!date_format: excel"},
		{"serials, stated", "date,n\n43845,43845\n", "date_format: excel", "date DATE, n BIGINT; 2020-01-15|43845"},
		{"codes", "c\n1.2.10\n1.2.11\n", "", "c VARCHAR; 1.2.10; 1.2.11"},
		{"no such day", "d\n2021-02-28\n2021-02-29\n", "", "d VARCHAR; 2021-02-28; 2021-02-29"},
		{"times", "t\n2020-01-15T10:30:00.5Z\n2020-01-15T00:30:00+01:00\n2020-01-16\n", "",
			"t TIMESTAMP; 2020-01-15 10:30:00.5; 2020-01-14 23:30:00; 2020-01-16 00:00:00"},
	})
}

func TestLayout(t *testing.T) {
	const body, table = "a,1,2\nb,3,4\nc,5,6\n", "k VARCHAR, x BIGINT, y BIGINT; a|1|2; b|3|4; c|5|6"
	runCases(t, "csv", []testCase{
		{"years", "Country,2019,2020\na,1,2\n", "", "country VARCHAR, _2019 BIGINT, _2020 BIGINT; a|1|2"},
		{"same names", "v,V,v_2\n1,2,3\n", "", "v BIGINT, v_2 BIGINT, v_2_2 BIGINT; 1|2|3"},
		{"an index", ",v\n0,a\n1,b\n", "", "column_1 BIGINT, v VARCHAR; 0|a; 1|b"},
		{"quotes", "a,b\n5\" pipe,\"x \"\"y\"\"\r\nz\"\n\"Big\" Island,#1\n", "", "a VARCHAR, b VARCHAR; 5\" pipe|x \"y\"\nz; \"Big\" Island|#1"},
		{"a comma in a name", "Name;Value, EUR\na;1,5\nb;2\n", "", "name VARCHAR, value_eur DOUBLE; a|1.5; b|2.0"},
		{"either delimiter", "Name;Value, EUR\na;1,5\n", "", "!delimiter"},
		{"decimal commas and a name", "Cases\nk;x;y\na;1,5;2,5\nb,c;1,5;2,5\n", "", "k VARCHAR, x DOUBLE, y DOUBLE; a|1.5|2.5; b,c|1.5|2.5"},
		{"a long note", "k;x\na;1\nb;2\nSource: WHO, UN, IMF, and others\n", "footer: 1", "k VARCHAR, x BIGINT; a|1; b|2"},
		{"tabs or commas", "a,b,c,geo\t2020\nA,B,C,FR\t1\n", "", `!{delimiter: "\t"}`},
		{"a header taken for a title", "Cases, by country, year, and sex\n\nk, v\nx;y, 15.6\nx;y, 34.6\n", "", "!delimiter"},
		{"a table taken for titles", "k,x\na,1\nb,2\nCodes a;b;c;d\nand e;f;g;h\n", "", `!{delimiter: ","}`},
		{"a late accent", "k\n" + strings.Repeat("a\n", 600) + "C\xf4te\n", "", "!line 602 ~ encoding"},
		{"one column", "name\nx\ny\na;b\n", "", "name VARCHAR; x; y; a;b"},
		{"one column of decimals", "value\n1,5\n2,5\n", "", "!looks like data"},
		{"one column, stated", "value\n1,5\n2,5\n", "delimiter: ;", "value DOUBLE; 1.5; 2.5"},
		{"a row without values", "k,x\na,1\nb,2\nc,\n", "", "k VARCHAR, x BIGINT; a|1; b|2; c|∅"},

		{"too many fields", "k,x,y\na,1,2\nKorea, Rep.,3,\n" + body, "", "!line 3 ~ has 4 ~ Korea"},
		{"too many at once", "k,x,y\nKorea, Rep.,3,4\n" + body, "", "!line 2 ~ has 4"},
		{"too few fields", "k,x,y\n" + body + "d,7", "", "!line 5 ~ has 2"},
		{"too few, and more rows", "k,x,y\na,1,2\nd,7\n" + body, "", "!line 3 ~ no field may be left out"},
		{"an open quote", "k,x,y\n\"a,1,2\n" + body, "", "!line 2 ~ never closes"},
		{"a stray quote", "k,x,y\n\"a,1,2\n\"b\",3,4\n", "", "!line 2 ~ closing quote"},
		{"notes", "k,x,y\n" + body + "\nSource: WHO\nNote\n", "", "!line 6 ~ footer: 2"},
		{"padded notes", "k,x,y\n" + body + ",,\nSource: WHO,,\nSee there,,\n", "", "!line 6 ~ footer: 2"},
		{"notes left out", "k,x,y\n" + body + "\nSource: WHO\nNote\n", "footer: 2", table},
		{"a total", "year,x\n2019,1\n2020,2\nTotal,3\n", "", "!line 4 ~ footer: 1"},
		{"a total kept", "year,x\n2019,1\nTotal,1\n", "footer: 0", "year VARCHAR, x BIGINT; 2019|1; Total|1"},
		{"a category called Total", "sex,x\nF,1\nM,2\nTotal,3\n", "", "sex VARCHAR, x BIGINT; F|1; M|2; Total|3"},
		{"units", "k,x,y\n,kg,m\n" + body, "", `!line 2 ~ header_rows: 2 ~ range: "3:"`},
		{"units left out", "k,x,y\n,kg,m\n" + body, "header: 1, range: '3:'", table},
		{"units joined", "k,x,y\n,kg,m\na,1,2\n", "header_rows: 2", "k VARCHAR, x_kg BIGINT, y_m BIGINT; a|1|2"},
		{"groups", ",Men,,Women,\nk,x,y,x,y\na,1,2,3,4\n", "", "!header_rows"},
		{"groups joined", ",Men,,Women,\nk,x,y,x,y\na,1,2,3,4\n", "header_rows: 2",
			"k VARCHAR, men_x BIGINT, men_y BIGINT, women_x BIGINT, women_y BIGINT; a|1|2|3|4"},
		{"no header", "a,2020,1.5\nb,2021,2.5\n", "", "!header: 0"},
		{"no header, stated", "a,1\n", "header: 0", "column_1 VARCHAR, column_2 BIGINT; a|1"},
		{"details as wide as the table", "Source,WHO\nUnit,kg\n\nk,x\na,1\n", "", "!header: 4"},
		{"header stated", "Source,WHO\nUnit,kg\n\nk,x\na,1\n", "header: 4", "k VARCHAR, x BIGINT; a|1"},
		{"header on an empty line", "t\n\nk,x\n", "header: 2", "!is empty ~ 3"},
		{"header twice", "k,x,y\n" + body + "k,x,y\n" + body, "", "!line 5 ~ comes again"},
		{"range", "t\n-,k,x,y,z\n-,a,1,2,z\n-,b,3,4\n-,c,5,6,z\nnote \"\n", "range: 'B2:D5'", table},
		{"a range hides no shift", "k,x,y\na,1,2\nKorea, Rep.,3,4\n", "range: 'A:B'", "!line 3 ~ has 4"},
		{"two tables", "k,x\na,1\n\nk,y\nb,2\n", "tables: {p: {range: '1:2'}, q: {range: '4:'}}",
			"p: k VARCHAR, x BIGINT; a|1\nq: k VARCHAR, y BIGINT; b|2"},

		{"empty", " \n", "", "!empty"},
		{"a page", "<!DOCTYPE html>\n<html>", "", "!web page"},
		{"an error in JSON", `{"error":"no","code":1}`, "", "!JSON"},
		{"Cyrillic", encode(charmap.Windows1251, "k\nРоссия\n"), "", "!line 2 ~ encoding"},
		{"Polish", encode(charmap.Windows1250, "k\nŁódź\n"), "", "!line 2 ~ read: {encoding: ~ windows-1250"},
		{"Polish, stated", encode(charmap.Windows1250, "k\nŁódź\n"), "encoding: windows-1250", "k VARCHAR; Łódź"},
		{"Western", encode(charmap.Windows1252, cleanCSV), "", "!line 3 ~ windows-1252"},
		{"Western, stated", encode(charmap.Windows1252, cleanCSV), "encoding: windows-1252", cleanTable},
		{"a real replacement character", "k\nC\uFFFDte\n", "", "k VARCHAR; C\uFFFDte"},
		{"large UTF-16 without a mark", encode(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "k,v"+strings.Repeat("\na,1", 300_000)),
			"", "!line 1 ~ encoding: utf-16le"},
		{"half UTF-8", "k\nCôte\nR\xe9union\n", "", "!encoding"},
		{"Japanese, stated", encode(japanese.ShiftJIS, "k\n日本\n"), "encoding: shift_jis", "k VARCHAR; 日本"},
		{"an endless record", "a,b\n\"" + strings.Repeat("x", 3*maxRecord), "", "!line 2 ~ limit"},
		{"endless columns", strings.Repeat("a,", 2*maxColumns), "", "!limit"},
	})
}

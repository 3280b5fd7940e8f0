// Package sdmxtest makes up SDMX messages from a seed, in every format and of
// any size, for tests and benchmarks. It shares no code with the readers.
package sdmxtest

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"iter"
	"math/rand/v2"
	"os"
	"strconv"
)

// Format is a way to write a dataset.
type Format string

// The formats.
const (
	CSV1        Format = "csv-1.0"
	CSV2        Format = "csv-2.0"
	CSVBoth     Format = "csv-2.0-labels-both"
	CSVNames    Format = "csv-2.0-labels-name"
	CSVLocal    Format = "csv-2.0-decimal-comma"
	CSVPartial  Format = "csv-2.0-attribute-rows"
	Compact     Format = "xml-2.0-compact"
	Generic20   Format = "xml-2.0-generic"
	Generic     Format = "xml-2.1-generic"
	GenericFlat Format = "xml-2.1-generic-flat"
	Specific    Format = "xml-2.1-structure-specific"
	Flat        Format = "xml-2.1-structure-specific-flat"
	Groups      Format = "xml-3.0-groups"
	JSON1       Format = "json-1.0"
	JSON2       Format = "json-2.0"
	JSONFlat    Format = "json-2.0-flat"
)

// Formats lists every Format.
func Formats() []Format {
	return []Format{CSV1, CSV2, CSVBoth, CSVNames, CSVLocal, CSVPartial, Compact, Generic20, Generic, GenericFlat, Specific, Flat, Groups, JSON1, JSON2, JSONFlat}
}

// Dataset is the sample dataflow TEST:SAMPLE(1.0). The same fields give the same data.
type Dataset struct {
	Seed         uint64
	Observations int
	// Awkward makes series short and scattered, and adds values that are no
	// numbers and a TITLE full of characters that need escaping.
	Awkward bool
}

const (
	months   = 240
	areas    = 50
	flow     = "TEST:SAMPLE(1.0)"
	statuses = "AEPM"
)

// Dimensions lists the ids of a series key.
func Dimensions() []string { return []string{"FREQ", "REF_AREA", "INDICATOR", "SEX", "AGE"} }

// series is one time series, with the index of each of its codes.
type series struct {
	key          [5]int
	codes        [5]string
	unit, title  string
	observations []observation
}

type observation struct {
	month  int
	value  string
	status int // in statuses, or -1
}

func (o observation) flag() string {
	if o.status < 0 {
		return ""
	}
	return statuses[o.status : o.status+1]
}

func periods() (all []string) {
	for m := range months {
		all = append(all, fmt.Sprintf("%d-%02d", 2005+m/12, m%12+1))
	}
	return all
}

// codes returns each dimension's codes, which are not in alphabetical order.
func (d Dataset) codes() (codes [5][]string) {
	codes[0], codes[3], codes[4] = []string{"M"}, []string{"T", "M", "F"}, []string{"TOTAL", "Y15-24", "Y25-54", "Y55-64"}
	for i := range areas {
		codes[1] = append(codes[1], string([]byte{'A' + byte((13+i*7)%26), 'A' + byte(i/2)})) // the first is NA
	}
	shortest := months / 2
	if d.Awkward {
		shortest = 1
	}
	for i := range d.Observations/shortest/(areas*12) + 2 {
		codes[2] = append(codes[2], fmt.Sprintf("%06d", 20110+i*37))
	}
	return codes
}

func label(code string) string { return "Name of " + code + ", é" }

// series yields each series, whose memory is reused.
func (d Dataset) series() iter.Seq[*series] {
	return func(yield func(*series) bool) {
		random, codes := rand.New(rand.NewPCG(d.Seed, 1)), d.codes()
		var s series
		for n, left := 0, d.Observations; left > 0; n++ {
			s.key = [5]int{0, n / 12 % areas, n / 12 / areas, n / 4 % 3, n % 4}
			for i, at := range s.key {
				s.codes[i] = codes[i][at]
			}
			s.unit, s.observations = strconv.Itoa(3*random.IntN(3)), s.observations[:0]
			length := months/2 + random.IntN(months/2+1)
			if d.Awkward {
				length, s.title = 1+random.IntN(6), awkwardText(random)
			}
			for i := range min(length, left) {
				o := observation{months - length + i, strconv.FormatFloat(float64(random.IntN(1e7))/100, 'f', -1, 64), max(0, random.IntN(30)-27)}
				if o.status == 2 && random.IntN(2) == 0 {
					o.value, o.status = "", 3
				}
				if d.Awkward {
					o.month, o.status = months-1-i*13, random.IntN(5)-1
					o.value = [...]string{o.value, o.value, "-0.125", "1.5E-7", "NaN", "<1", "Yes", "12345678901234567890"}[random.IntN(8)]
				}
				s.observations = append(s.observations, o)
			}
			left -= len(s.observations)
			if !yield(&s) {
				return
			}
		}
	}
}

func awkwardText(random *rand.Rand) (text string) {
	pieces := [...]string{"a", "Note: ", " ", ",", ";", `"`, "'", "<b>", "&amp;", "\n", "\t", `\`, "é", "日本", "😀", "]]>", "NA"}
	for range random.IntN(6) {
		text += pieces[random.IntN(len(pieces))]
	}
	return text
}

// Records returns each observation's components that have a value, in document order.
func (d Dataset) Records() (records []map[string]string) {
	names := periods()
	for s := range d.series() {
		for _, o := range s.observations {
			record := map[string]string{"TIME_PERIOD": names[o.month], "UNIT_MULT": s.unit}
			for i, id := range Dimensions() {
				record[id] = s.codes[i]
			}
			for id, text := range map[string]string{"OBS_VALUE": o.value, "OBS_STATUS": o.flag(), "TITLE": s.title} {
				if text != "" {
					record[id] = text
				}
			}
			records = append(records, record)
		}
	}
	return records
}

// printer leaves errors to its Flush.
type printer struct{ *bufio.Writer }

func (p printer) print(texts ...string) {
	for _, text := range texts {
		_, _ = p.WriteString(text)
	}
}

// Write streams the data message.
func (d Dataset) Write(w io.Writer, format Format) error {
	p := printer{bufio.NewWriterSize(w, 256<<10)}
	switch format[:3] {
	case "csv":
		d.csv(p, format)
	case "xml":
		d.xml(p, format)
	default:
		d.json(p, format)
	}
	return p.Flush()
}

// Bytes returns the data message.
func (d Dataset) Bytes(format Format) []byte {
	var buf bytes.Buffer
	_ = d.Write(&buf, format) // a buffer does not fail
	return buf.Bytes()
}

// WriteFile saves the data message.
func (d Dataset) WriteFile(path string, format Format) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return d.Write(file, format)
}

package sdmx

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/etl/etl/internal/sdmx/obs"
	"github.com/etl/etl/internal/sdmx/scan"
)

// csvSeparator returns the separator of an SDMX header row, or 0 if head has none.
func csvSeparator(head []byte) byte {
	line, _, _ := bytes.Cut(head, []byte{'\n'})
	for _, first := range [...]string{"DATAFLOW", "STRUCTURE"} {
		rest, found := bytes.CutPrefix(bytes.TrimPrefix(line, []byte{'"'}), []byte(first))
		if len(rest) > 2 && rest[0] == '[' && rest[2] == ']' {
			rest = rest[3:]
		}
		rest = bytes.TrimPrefix(rest, []byte{'"'})
		if found && len(rest) > 0 && !isID(rest[:1]) && !bytes.ContainsAny(rest[:1], " \r\"") {
			return rest[0]
		}
	}
	for _, separator := range []byte(",;\t|") {
		cells := bytes.Split(line, []byte{separator})
		for _, cell := range cells {
			if id, _, _ := bytes.Cut(bytes.Trim(cell, "\" \r"), []byte{':'}); string(id) == obs.Value && len(cells) > 1 {
				return separator
			}
		}
	}
	return 0
}

// isID tells whether text could be the id of a component or code.
func isID(text []byte) bool {
	return len(text) > 0 && !slices.ContainsFunc(text, func(c byte) bool {
		return (c|0x20 < 'a' || c|0x20 > 'z') && (c < '0' || c > '9') && c != '_' && c != '-' && c != '@' && c != '$'
	})
}

// csvField is one column of the file.
type csvField struct {
	id, title string
	column    int  // in the table, or -1
	labels    int  // the field that holds its labels, or 0
	both      bool // its cells may read "ID: Name"
	list      bool
	languages bool
	extra     bool
	custom    bool // no component, but a column that the provider added
	codes     map[string]string
}

type csvReader struct {
	*reading
	rows      *scan.CSV
	separator byte
	inner     string // splits the values of one cell
	fields    []csvField
	standard  bool // has a DATAFLOW or STRUCTURE column
	padded    bool // the header has spaces around its cells, and so will the rows

	// The places of special fields, or -1.
	class, ref, action, time, value int
	// key lists the fields that every observation fills.
	key        []int
	plain      []int // fields copied as they are
	special    []int
	lastRef    []byte
	otherRef   bool
	lastAction obs.Action
	actionText []byte
}

func (r *reading) readCSV(in *bufio.Reader) error {
	head, _ := in.Peek(headBytes)
	d := &csvReader{reading: r, separator: csvSeparator(bytes.TrimSpace(head)), inner: ";"}
	d.rows = scan.NewCSV(in, d.separator)
	if !d.next() {
		return d.rows.Err()
	}
	var header []string
	for _, cell := range d.rows.Cells {
		header = append(header, strings.TrimSpace(string(cell)))
		d.padded = d.padded || len(header[len(header)-1]) < len(cell)
	}
	more := d.next()
	if more && !d.fits(len(header)) {
		return d.rows.Err()
	}
	if err := d.readHeader(header, more); err != nil {
		return err
	}
	r.guessed = true
	r.finish = d.conclude
	// Cells that repeat the row before are skipped, but only if the builder still holds that row.
	for set := false; more && d.fits(len(header)); more = d.next() {
		same := 0
		if set {
			same = d.rows.Same
		}
		set = d.row(d.rows.Cells, same)
		if err := d.Err(); err != nil {
			d.rows.Fail(err)
		}
	}
	return d.rows.Err()
}

// next reads the next row that is more than white space.
func (d *csvReader) next() bool {
	for d.rows.Next() {
		cells := d.rows.Cells
		for i := 0; d.padded && i < len(cells); i++ {
			cells[i] = bytes.TrimSpace(cells[i])
		}
		if len(cells) > 1 || len(bytes.TrimSpace(cells[0])) > 0 {
			return true
		}
	}
	return false
}

func (d *csvReader) fits(width int) bool {
	switch n := len(d.rows.Cells); {
	case n == width:
		return true
	case n < width && d.rows.Unterminated:
		d.rows.Fail(scan.ErrCutOff)
	default:
		d.rows.Fail(fmt.Errorf("the row has %d cells and the header %d; it starts %.60q",
			n, width, bytes.Join(d.rows.Cells, []byte{d.separator})))
	}
	return false
}

func (d *csvReader) readHeader(header []string, hasRow bool) error {
	for i, cell := range header {
		if rest, ok := strings.CutPrefix(cell, "STRUCTURE["); ok && len(rest) == 2 {
			header[i], d.inner = "STRUCTURE", rest[:1]
		}
	}
	d.class, d.action = -1, -1
	switch {
	case slices.Contains(header, obs.StructureID):
		d.message.Format = "sdmx-csv-2.0"
		d.ref, d.class = slices.Index(header, obs.StructureID), slices.Index(header, "STRUCTURE")
	case slices.Contains(header, "DATAFLOW"):
		d.message.Format, d.ref = "sdmx-csv-1.0", slices.Index(header, "DATAFLOW")
	default:
		d.message.Format, d.ref = "csv", -1
	}
	d.standard = d.ref >= 0
	var ref Ref
	if hasRow && d.ref >= 0 {
		ref = d.rowRef(d.rows.Cells)
	}
	d.name(ref)
	d.classifyColumns(header)
	place := func(id string) int {
		return slices.IndexFunc(d.fields, func(f csvField) bool { return f.id == id })
	}
	d.time, d.value = place(obs.TimePeriod), place(obs.Value)
	for i := range d.fields {
		f := &d.fields[i]
		f.column = -1
		if f.id == "" {
			continue
		}
		if place(f.id) != i {
			return fmt.Errorf("the header names %.60q twice", f.id)
		}
		role := obs.Attribute
		if f.extra {
			role = obs.Extra
		} else if !f.custom && (i < max(d.value, d.time) || d.value < 0) {
			role = obs.Dimension
		}
		f.column = d.column(f.id, role)
		d.Columns[f.column].Inherited = false
		known := d.message.Schema.Field(f.id)
		isKey := known != nil && known.Role <= obs.Time || d.message.Schema == nil && i == d.time
		if isKey {
			d.key = append(d.key, i)
		} else if known != nil && known.Role == obs.Measure && d.value < 0 {
			d.value = i
		}
		if f.list || f.languages || f.labels > 0 || i == d.ref {
			d.special = append(d.special, i)
		} else {
			d.plain = append(d.plain, i)
		}
	}
	return d.Err()
}

// classifyColumns tells components from bookkeeping and from columns of labels.
func (d *csvReader) classifyColumns(header []string) {
	paired := d.standard && slices.Contains(header, "STRUCTURE_NAME")
	isKnown := func(id string) bool {
		inSchema := slices.ContainsFunc(d.message.Schema.fields(), func(f Field) bool { return f.ID == id })
		return inSchema || id == obs.Value || id == obs.TimePeriod
	}
	// Norges Bank and UNICEF follow each coded column, and only those, with its name.
	upper := func(text string) bool { return text == strings.ToUpper(text) && isID([]byte(text)) }
	capitalised := func(text string) bool { return text != strings.ToUpper(text) && text[0] < 'a' }
	isName := func(i int) bool {
		return i < len(header) && upper(header[i-1]) && capitalised(header[i]) && !isKnown(header[i])
	}
	interleaved := !d.standard && isName(1) && (d.separator == ';' || isName(3))
	d.fields = make([]csvField, len(header))
	leading := true
	for i := 0; i < len(header); i++ {
		f := &d.fields[i]
		f.id = header[i]
		// A component may be called ACTION too, but follows the leading columns, unless those were moved.
		if f.id == "ACTION" && d.action < 0 && d.class >= 0 && (leading || d.class > 0) {
			d.action, f.id = i, ""
			continue
		}
		f.extra = i == d.ref || i == d.class || f.id == "KEY" && i == 0 ||
			slices.Contains([]string{"STRUCTURE_NAME", "SERIES_KEY", "OBS_KEY", "LAST UPDATE"}, f.id)
		if f.extra {
			continue
		}
		leading = false
		if id, title, both := strings.Cut(f.id, ":"); both {
			f.id, f.title, f.both = id, strings.TrimSpace(title), true
		}
		// A nested attribute is headed OWNER[].NAME or OWNER[].NAME[].
		nested := strings.Contains(f.id, "[].")
		f.id = strings.ReplaceAll(f.id, "[].", ".")
		if nested && !strings.HasSuffix(f.id, "]") {
			f.list = true
		}
		if id, rest, ok := strings.Cut(f.id, "["); ok && strings.HasSuffix(rest, "]") {
			f.id, f.list, f.languages = id, rest == "]", rest != "]"
		}
		nextIsPair := paired && i+1 < len(header) && (header[i+1] == f.id || !isKnown(header[i+1]))
		if !isID([]byte(strings.ReplaceAll(f.id, ".", ""))) && !isKnown(f.id) {
			*f = csvField{id: header[i], custom: true}
		} else if nextIsPair || interleaved && isName(i+1) {
			i++
			f.labels, f.title, f.codes = i, header[i], map[string]string{}
		}
	}
}

func (d *csvReader) rowRef(cells [][]byte) Ref {
	text, _, _ := strings.Cut(string(cells[d.ref]), ": ")
	ref := ParseRef(text)
	ref.Class = "Dataflow"
	if d.class >= 0 && bytes.EqualFold(cells[d.class], []byte("datastructure")) {
		ref.Class = "DataStructure"
	}
	return ref
}

func blank(cell []byte) bool { return len(cell) == 0 || len(cell) == 1 && cell[0] == '~' }

// row adds an observation. Its first cells, as many as same, equal those of the
// row before. The result tells whether the builder still holds this row afterwards.
func (d *csvReader) row(cells [][]byte, same int) bool {
	if d.action >= same && !bytes.Equal(cells[d.action], d.actionText) {
		var err error
		d.actionText = bytes.Clone(cells[d.action])
		if d.lastAction, err = parseAction(string(d.actionText)); err != nil {
			d.rows.Fail(err)
		}
	}
	if d.ref >= same && len(cells[d.ref]) > 0 && !bytes.Equal(cells[d.ref], d.lastRef) {
		d.lastRef = bytes.Clone(cells[d.ref])
		ref := d.rowRef(cells)
		d.name(ref)
		d.otherRef = ref != d.message.Ref
		d.Set(d.fields[d.ref].column, []byte(ref.String()))
	}
	if d.lastAction == obs.Delete || d.value < 0 || len(cells[d.value]) == 0 {
		if d.partial(cells) {
			return false
		}
	}
	if d.ref >= 0 && len(cells[d.ref]) == 0 {
		d.rows.Fail(fmt.Errorf("the row has no %s, and so is no observation; remove any totals or notes", d.fields[d.ref].id))
	}
	for _, i := range d.plain {
		if i >= same {
			d.Set(d.fields[i].column, cells[i])
		}
	}
	for _, i := range d.special {
		if i != d.ref && max(i, d.fields[i].labels) >= same {
			d.Set(d.fields[i].column, d.cell(cells, i))
		}
	}
	d.Emit(d.lastAction)
	return true
}

// partial takes a row that leaves dimensions open: it deletes many
// observations, or else carries the attributes of a series or group.
func (d *csvReader) partial(cells [][]byte) bool {
	open := !slices.ContainsFunc(cells, func(cell []byte) bool { return len(cell) > 0 })
	for _, i := range d.key {
		open = open || blank(cells[i]) && (!d.otherRef || i == d.time)
	}
	for _, cell := range cells[:max(d.time, d.value, 0)] {
		open = open || string(cell) == "~"
	}
	if !open {
		return false
	}
	mark := d.Mark()
	for i, f := range d.fields {
		if f.column >= 0 && i != d.ref {
			d.Set(f.column, nil)
			if !blank(cells[i]) && (!f.extra || d.lastAction == obs.Delete) {
				d.Push(f.column, d.cell(cells, i))
			}
		}
	}
	if d.lastAction == obs.Delete {
		d.Emit(obs.Delete)
	} else {
		d.Group(mark)
	}
	d.Restore(mark)
	return true
}

// cell returns a field's value, and notes its label.
func (d *csvReader) cell(cells [][]byte, i int) []byte {
	f, cell := &d.fields[i], cells[i]
	if len(cell) == 0 {
		return nil
	}
	if !f.list && !f.languages {
		labelled := f.labels > 0 && len(cells[f.labels]) > 0 && i != d.value && i != d.time
		if labelled && len(f.codes) < maxOwnCodes && f.codes[string(cell)] == "" {
			f.codes[string(cell)] = string(cells[f.labels])
		}
		return cell
	}
	text, err := d.split(f, string(cell)).text()
	if err != nil {
		d.rows.Fail(errors.Join(obs.ErrEncoding, err))
	}
	return text
}

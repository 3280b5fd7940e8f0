package sdmx

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/etl/etl/internal/sdmx/obs"
	"github.com/etl/etl/internal/sdmx/scan"
)

// level is where in a message a value is stated.
type level int

const (
	atDataSet level = iota
	atGroup
	atSeries
	atObservation
)

// xmlReader reads every flavour of SDMX-ML data in one walk: values come from
// XML attributes (structure-specific) or from Value elements (generic).
type xmlReader struct {
	*reading
	x    *scan.XML
	root *xmlRoot

	header   *node
	action   obs.Action
	obsID    string // the dimension at the observation level
	explicit bool   // an observation's type is its value of that dimension
	generic  bool
	flat     bool

	obsColumn, valueColumn int
	// recent holds, for each level, the columns of the latest values by their
	// position, which the next element nearly always repeats.
	recent [atObservation + 1][]int
}

func (r *reading) readXML(in io.Reader) error {
	root, err := enterXML(in, r.stored)
	if err != nil {
		return err
	}
	x := root.x
	d := &xmlReader{reading: r, x: x, root: root, generic: strings.HasPrefix(root.name, "Generic"), valueColumn: -1}
	var footer *node
	for x.Child() {
		switch name := string(x.Name); {
		case name == "Header":
			d.header = readNode(x)
		case name == "Footer":
			footer = readNode(x)
		case strings.HasSuffix(name, "DataSet"):
			d.dataSet()
		default:
			d.unknown()
		}
	}
	switch {
	case root.end() != nil:
		return x.Err()
	case footer != nil && (r.Rows() == 0 || !onlyInforms(footer)):
		return messagesError(Footer, root.version, footer)
	case d.header.child("Truncated").content() == "true":
		return &Error{Kind: Footer, Format: "sdmx-ml-2.0-footer", Code: "130", Texts: []string{"Truncated: true"}}
	case footer != nil:
		r.warn("the provider notes: %.500q", strings.Join(messagesError(Footer, root.version, footer).Texts, " | "))
	}
	if !r.named {
		r.name(d.structureRef(d.header.child("Structure")))
	}
	d.conclude()
	return nil
}

// conclude names the format. Only generic data says which columns are dimensions,
// so in the others every column that could be one is treated as one.
func (d *xmlReader) conclude() {
	flavour := "structure-specific"
	switch {
	case d.generic:
		flavour = "generic"
	case d.isCrossSectional():
		flavour = "cross-sectional"
	case d.root.name == "UtilityData":
		flavour = "utility"
	case d.root.version == "2.0":
		flavour = "compact"
	}
	d.message.Format = "sdmx-ml-" + d.root.version + "-" + flavour
	d.guessed = !d.generic
	if d.generic {
		return
	}
	identified := false
	for i, c := range d.Columns {
		if !c.Inherited && (c.ID == d.obsID || c.ID == "TIME" && d.obsID == obs.TimePeriod) {
			d.Columns[i].Role, identified = obs.Dimension, true
		}
	}
	for i, c := range d.Columns {
		if !c.Inherited && c.Role == obs.Attribute && (d.flat || !identified) {
			d.Columns[i].Role = obs.Dimension
		}
	}
}

func (d *xmlReader) structureRef(structure *node) Ref {
	if old := d.header.child("KeyFamilyRef"); old != nil {
		return Ref{Agency: d.header.child("KeyFamilyAgency").content(), ID: old.text, Class: "DataStructure"}
	}
	for _, n := range structure.kids() {
		ref := n.ref()
		ref.Class = cmp.Or(ref.Class, map[string]string{"Structure": "DataStructure", "StructureUsage": "Dataflow"}[n.name])
		return ref
	}
	return Ref{}
}

func (d *xmlReader) dataSet() {
	structure := d.header.child("Structure")
	for _, n := range d.header.all("Structure") {
		if n.attr("structureID") == string(d.x.Attr("structureRef")) {
			structure = n
		}
	}
	d.obsID, d.obsColumn = cmp.Or(structure.attr("dimensionAtObservation"), obs.TimePeriod), -1
	d.explicit = structure.attr("explicitMeasures") == "true"
	var err error
	if d.action, err = parseAction(cmp.Or(string(d.x.Attr("action")), d.header.child("DataSetAction").content())); err != nil {
		d.x.Fail(err)
	}
	d.startDataSet(d.structureRef(structure))
	d.scope(atDataSet)
}

// scope reads a data set, group or series, whose values hold for all inside it.
func (d *xmlReader) scope(at level) {
	x, mark := d.x, d.Mark()
	d.attributes(at)
	dropsAttributes := at == atDataSet && d.action == obs.Delete && !d.isCrossSectional()
	nested, valuesFollowRows := false, false
	for x.Child() {
		// An empty series deletes all its observations. If it inherited the data set's attributes, it would delete only those.
		if dropsAttributes && (string(x.Name) == "Series" || string(x.Name) == "Group") {
			d.Restore(mark)
		}
		switch string(x.Name) {
		case "Obs":
			d.flat = d.flat || at == atDataSet
			d.observation()
			nested = true
		case "Series", "Section":
			d.scope(atSeries)
			nested = true
		case "SeriesKey", "GroupKey":
			d.values(at, obs.Dimension, 0)
			valuesFollowRows = nested
		case "Attributes":
			d.values(at, obs.Attribute, d.Mark()-mark)
			valuesFollowRows = nested
		case "Comp":
			d.complex(at)
			valuesFollowRows = nested
		case "Key": // utility data
			for x.Child() {
				column := d.column(string(x.Name), obs.Dimension)
				d.Push(column, bytes.TrimSpace(x.Text()))
			}
		case "Annotations", "KeyFamilyRef", "DataProvider", "Metadata":
			x.Skip()
		default:
			switch {
			case isFailure(x.Name) && x.Attr("value") == nil:
				d.unknown()
			case at == atDataSet: // SDMX 2.0 names a group's element after the group
				d.scope(atGroup)
				nested = true
			case x.Attr("value") != nil, at == atSeries && d.isCrossSectional(): // and an observation's after its measure
				d.crossSectional()
				nested = true
			default:
				d.unknown()
			}
		}
	}
	switch {
	case d.action == obs.Delete && !nested && (at != atDataSet || d.Mark() > mark):
		d.Emit(obs.DeleteAbove)
	case d.action == obs.Delete:
	case valuesFollowRows || at == atGroup && !nested:
		d.Group(mark)
	default:
		d.Revise(mark)
	}
	d.Restore(mark)
	d.check()
}

func (d *xmlReader) isCrossSectional() bool { return d.root.name == "CrossSectionalData" }

func (d *xmlReader) check() {
	if err := d.Err(); err != nil {
		d.x.Fail(err)
	}
}

// unknown skips an element that the standard does not have. It fails if the element
// holds observations, or is the error of a server that broke down half way.
func (d *xmlReader) unknown() {
	switch n := readNode(d.x); {
	case isFailure([]byte(n.name)):
		d.x.Fail(messagesError(ErrorMessage, d.root.version, n))
	case n.find("Obs") != nil || n.attr(obs.Value) != "":
		d.x.Fail(fmt.Errorf("<%.40s> holds observations, but is no part of an SDMX data message; "+
			"ask the provider for another format", n.name))
	default:
		d.warn("<%.40s> is no part of an SDMX data message and was passed over", n.name)
	}
}

// find returns the column of the value at this position of an element.
func (d *xmlReader) find(at level, position int, id []byte) int {
	recent := d.recent[at]
	if position < len(recent) && d.Columns[recent[position]].ID == string(id) {
		return recent[position]
	}
	column := d.Column(id)
	for len(recent) <= position && len(recent) < obs.MaxColumns {
		recent = append(recent, column)
	}
	recent[min(position, len(recent)-1)], d.recent[at] = column, recent
	if c := &d.Columns[column]; at == atObservation {
		c.Inherited = false
	} else if !d.generic && (at == atSeries || d.isCrossSectional()) {
		c.Role = obs.Dimension
	}
	return column
}

// attributes takes the values that an element has as XML attributes.
func (d *xmlReader) attributes(at level) {
	for i := range d.x.Attrs {
		a := &d.x.Attrs[i]
		if string(a.Name) == "type" && at == atObservation && d.explicit {
			d.Push(d.observationColumn(), a.Value[bytes.IndexByte(a.Value, ':')+1:])
		} else if !a.Prefixed && string(a.Name) != "xmlns" && (at >= atSeries || !d.isBookkeeping(at, string(a.Name))) {
			d.Push(d.find(at, i, a.Name), a.Value)
		}
	}
}

func (d *xmlReader) isBookkeeping(at level, name string) bool {
	if at == atGroup {
		return name == "type" && (d.generic || d.message.Schema.Field(name) == nil)
	}
	switch name {
	case "structureRef", "setID", "action", "dataScope", "reportingBeginDate", "reportingEndDate", "validFromDate", "validToDate",
		"publicationYear", "publicationPeriod", "keyFamilyURI", "datasetID", "dataflowAgencyID", "dataflowID",
		"dataProviderSchemeAgencyId", "dataProviderSchemeId", "dataProviderID":
		return true
	}
	return false
}

// values reads a list of generic Value elements, and returns the position after them.
func (d *xmlReader) values(at level, role obs.Role, position int) int {
	x := d.x
	for d.generic = true; x.Child(); position++ {
		var id, value []byte
		for i := range x.Attrs {
			switch a := &x.Attrs[i]; string(a.Name) {
			case "id", "concept":
				id = a.Value
			case "value":
				value = a.Value
			}
		}
		if len(id) == 0 {
			x.Fail(fmt.Errorf("<%.40s> names no component", x.Name))
			break
		}
		column := d.find(at, position, id)
		if role == obs.Dimension {
			d.Columns[column].Role = role
		}
		d.Push(column, value)
		x.Skip()
	}
	return position
}

func (d *xmlReader) own(id string, role obs.Role) int {
	column := d.column(id, role)
	d.Columns[column].Inherited = false
	return column
}

func (d *xmlReader) observationColumn() int {
	if d.obsColumn < 0 {
		if d.obsID == "AllDimensions" {
			d.obsID = obs.TimePeriod
		}
		d.obsColumn = d.own(d.obsID, obs.Dimension)
	}
	return d.obsColumn
}

func (d *xmlReader) pushValue() {
	if d.valueColumn < 0 {
		d.valueColumn = d.own(obs.Value, obs.Measure)
	}
	d.Push(d.valueColumn, d.x.Attr("value"))
}

func (d *xmlReader) observation() {
	x, mark, position := d.x, d.Mark(), 0
	d.attributes(atObservation)
	for x.Child() {
		switch string(x.Name) {
		case "ObsDimension":
			if id := x.Attr("id"); len(id) > 0 && string(id) != d.obsID {
				d.obsID, d.obsColumn = string(id), -1
			}
			d.Push(d.observationColumn(), x.Attr("value"))
			x.Skip()
		case "ObsValue":
			d.pushValue()
			x.Skip()
		case "Attributes":
			position = d.values(atObservation, obs.Attribute, position)
		case "ObsKey":
			position = d.values(atObservation, obs.Dimension, position)
		case "Time":
			d.Push(d.observationColumn(), bytes.TrimSpace(x.Text()))
		case "Comp":
			d.complex(atObservation)
		case "Annotations", "Metadata":
			x.Skip()
		default:
			if d.root.name != "UtilityData" {
				d.unknown()
				continue
			}
			column := d.find(atObservation, position, x.Name)
			d.Push(column, bytes.TrimSpace(x.Text()))
		}
	}
	d.Emit(d.action)
	d.Restore(mark)
	d.check()
}

func (d *xmlReader) crossSectional() {
	mark := d.Mark()
	if string(d.x.Name) != obs.Value {
		d.Push(d.own("MEASURE", obs.Dimension), d.x.Name)
	}
	d.pushValue()
	for i, a := range d.x.Attrs {
		if !a.Prefixed && string(a.Name) != "value" && string(a.Name) != "xmlns" {
			d.Push(d.find(atObservation, i, a.Name), a.Value)
		}
	}
	d.x.Skip()
	d.Emit(d.action)
	d.Restore(mark)
}

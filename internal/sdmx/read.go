package sdmx

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/etl/etl/internal/sdmx/obs"
	"github.com/etl/etl/internal/sdmx/period"
)

// Options say how to read a data message. All may be left out.
type Options struct {
	// Structure describes the data. A snapshot or zip that holds one needs none.
	Structure *Structure
	// Flow is the dataflow, for a message that names none that Structure has.
	Flow   Ref
	Strict Strict
}

// Message is a data message. Close it after use.
type Message struct {
	*obs.Table
	Format string // such as sdmx-ml-2.1-generic
	Ref    Ref    // the dataflow or data structure that it names, if any
	// Schema comes from the structure, or else from the labels that the message
	// itself carries. It is nil when there is neither.
	Schema   *Schema
	Warnings []string
}

// ReadStructure reads a structure message, or those in a snapshot or zip.
func ReadStructure(ctx context.Context, src Source) (s *Structure, err error) {
	err = src.open(ctx, func(c contents) error {
		if len(c.structures) == 0 {
			return errors.New("this is a data message, where a structure message is needed")
		}
		s, err = c.structure()
		return err
	})
	return s, err
}

// structure joins the structure messages. It returns nil if there are none.
func (c contents) structure() (all *Structure, _ error) {
	for _, doc := range c.structures {
		s, err := readStructure(doc)
		if err != nil {
			return nil, doc.locate(err)
		}
		all = cmp.Or(all, &Structure{Format: s.Format})
		all.Add(s)
	}
	return all, nil
}

func readStructure(doc document) (*Structure, error) {
	r, syntax, err := doc.start()
	if err != nil {
		return nil, err
	}
	if syntax == syntaxJSON {
		return jsonStructure(r)
	}
	root, err := enterXML(r, doc.stored)
	if err != nil {
		return nil, err
	}
	return root.structure()
}

// Read reads a whole data message and lists it in document order, each
// observation with the attributes of its data set, groups and series. Nothing
// is returned unless all of it is sound. A message with no observations is no error.
func Read(ctx context.Context, src Source, options Options) (m *Message, err error) {
	err = src.open(ctx, func(c contents) error {
		m, err = c.read(ctx, options)
		return err
	})
	return m, err
}

func (c contents) read(ctx context.Context, options Options) (m *Message, err error) {
	if c.data == nil {
		return nil, errors.New("this is a structure message, where a data message is needed; etl sdmx inspect says what it holds")
	}
	if options.Structure == nil {
		if options.Structure, err = c.structure(); err != nil {
			return nil, err
		}
	}
	if len(c.data) > 1 {
		return readParts(ctx, c.data, options)
	}
	return readMessage(ctx, c.data[0], options)
}

func readMessage(ctx context.Context, doc document, options Options) (*Message, error) {
	r := &reading{Builder: obs.NewBuilder(), options: options, stored: doc.stored}
	if err := r.read(ctx, doc); err != nil {
		r.Discard()
		return nil, doc.locate(err)
	}
	return &r.message, nil
}

// ReadCurrent is Read with the actions applied and the rows sorted, as by [obs.Table.Current].
func ReadCurrent(ctx context.Context, src Source, options Options) (*Message, error) {
	m, err := Read(ctx, src, options)
	if err != nil {
		return nil, err
	}
	listed := m.Table
	defer listed.Close()
	current, warnings, err := listed.Current(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", src.Name, err)
	}
	m.Table, m.Warnings = current, append(m.Warnings, warnings...)
	return m, nil
}

// reading is what the readers of all formats share.
type reading struct {
	*obs.Builder
	options Options
	message Message
	stored  bool    // see Source.Stored
	named   bool    // a data set has named its structure
	mixed   bool    // another has named a different one
	guessed bool    // the format does not tell dimensions from attributes
	own     []Field // labels that the message carries
	// finish, if set, is a format's last step, once the table is complete.
	finish func(context.Context) error
}

func (r *reading) read(ctx context.Context, doc document) error {
	in, syntax, err := doc.start()
	switch {
	case err != nil:
	case syntax == syntaxXML:
		err = r.readXML(in)
	case syntax == syntaxJSON:
		err = r.readJSON(in, doc)
	default:
		err = r.readCSV(in)
	}
	if err != nil {
		return err
	}
	r.name(Ref{}) // This does nothing if the message has named its structure.
	m := &r.message
	if m.Table, err = r.Table(); err != nil {
		return err
	}
	r.arrange()
	if err := m.Inherit(ctx); err != nil {
		return err
	}
	if r.finish != nil {
		if err := r.finish(ctx); err != nil {
			return err
		}
	}
	if m.Schema == nil && len(r.own) > 0 {
		m.Schema = &Schema{Fields: r.own}
	}
	return r.checkPeriods(ctx)
}

func (r *reading) checkPeriods(ctx context.Context) error {
	column := r.message.Column(obs.TimePeriod)
	if column < 0 {
		return nil
	}
	warned := false
	return r.message.EachText(ctx, column, func(text []byte) {
		if _, ok := period.Parse(string(text)); !ok && !warned {
			r.warn("periods such as %.40q have no known form, and so no PERIOD_START", text)
			warned = true
		}
	})
}

// AddWarnings appends the warnings that list does not have yet.
func AddWarnings(list []string, warnings ...string) []string {
	for _, warning := range warnings {
		if !slices.Contains(list, warning) {
			list = append(list, warning)
		}
	}
	return list
}

func (r *reading) warn(format string, args ...any) {
	if m := &r.message; len(m.Warnings) < 100 {
		m.Warnings = AddWarnings(m.Warnings, fmt.Sprintf(format, args...))
	}
}

// column returns the place of a column that has this role.
func (r *reading) column(id string, role obs.Role) int {
	column := r.Column([]byte(id))
	r.Columns[column].Role = role
	return column
}

// addOwn keeps the name and the codes that the message itself gives a column.
func (r *reading) addOwn(c obs.Column, concept *Concept, codes []Code) {
	if known := slices.IndexFunc(r.own, func(f Field) bool { return f.ID == c.ID }); known >= 0 {
		if list := r.own[known].Codelist; list != nil {
			list.Codes = append(list.Codes, codes...)
		}
		return
	}
	own := Field{ID: c.ID, Role: c.Role, Concept: concept, Coded: len(codes) > 0 && c.Role != obs.Time}
	if own.Coded {
		own.Codelist = &Codelist{Artefact: Artefact{Ref: Ref{ID: concept.ID}}, Codes: codes}
	}
	r.own = append(r.own, own)
}

// startDataSet begins a data set that names this structure.
func (r *reading) startDataSet(ref Ref) {
	r.name(ref)
	r.StartDataSet()
	if ref.ID != "" {
		r.Set(r.column(obs.StructureID, obs.Extra), []byte(ref.String()))
	}
}

// name records the structure that a data set or row names, and resolves the first.
func (r *reading) name(ref Ref) {
	m := &r.message
	if r.named {
		r.mixed = r.mixed || ref.ID != "" && m.Ref.ID != "" && ref.String() != m.Ref.String()
		return
	}
	r.named, m.Ref = true, ref
	s := r.options.Structure
	if s == nil {
		return
	}
	flow, _ := closest(s.Dataflows, ref)
	dsd, _ := closest(s.DataStructures, ref)
	mayFallBack := r.options.Flow.ID != "" && !r.options.Strict.Structures
	if ref.ID == "" || flow == nil && dsd == nil && mayFallBack {
		ref = r.options.Flow
	}
	var err error
	if m.Schema, err = s.Schema(ref, r.options.Strict); err != nil {
		r.warn("%v", err)
		return
	}
	m.Warnings = append(m.Warnings, m.Schema.Warnings...)
}

// arrange settles each column's name, role and place.
func (r *reading) arrange() {
	m := &r.message
	type placed struct {
		obs.Column
		from, rank int
	}
	var columns []placed
	fields := m.Schema.fields()
	found := make([]bool, len(fields))
	for from, c := range m.Columns {
		p := placed{c, from, len(fields)}
		if c.ID == "TIME" && m.Column(obs.TimePeriod) < 0 && m.Schema.Field(c.ID) == nil {
			p.ID = obs.TimePeriod
		}
		f := m.Schema.Field(p.ID)
		switch at := slices.IndexFunc(fields, func(g Field) bool { return f != nil && g.ID == f.ID }); {
		case at >= 0 && !found[at] && (f.ID == c.ID || m.Column(f.ID) < 0):
			found[at], p.rank = true, at
			p.Role = f.Role
			if r.mixed && c.Role == obs.Dimension && f.Role == obs.Attribute {
				p.Role = obs.Dimension
			}
			if id := m.Schema.columnID(f); id != f.ID && m.Column(id) < 0 {
				p.ID = id
			}
		case c.ID == obs.StructureID && r.mixed:
			p.Role, p.rank = obs.Dimension, -1
		case p.ID == obs.TimePeriod:
			p.Role = obs.Time
		case p.ID == obs.Value:
			p.Role = obs.Measure
		}
		columns = append(columns, p)
	}
	var absent []string
	for at, f := range fields {
		// Even an unused component gets a column, so that SQL still runs on a release that has no flags.
		if id := m.Schema.columnID(&f); !found[at] && !slices.ContainsFunc(columns, func(p placed) bool { return p.ID == id }) {
			columns = append(columns, placed{obs.Column{ID: id, Role: f.Role}, -1, at})
			if f.Role <= obs.Time && m.Rows > 0 {
				absent = append(absent, f.ID)
			}
		}
	}
	m.Guessed = r.guessed && (m.Schema == nil || r.mixed)
	if len(absent) > 0 {
		r.warn("the data lacks %s, which %s has as dimensions; is it the right structure?",
			strings.Join(absent, ", "), m.Schema.DataStructure.Ref)
		// With the wrong structure, what it calls attributes may be dimensions, and distinct observations would merge.
		for i, p := range columns {
			if p.from >= 0 && p.Role == obs.Attribute && m.Columns[p.from].Role == obs.Dimension {
				columns[i].Role, m.Guessed = obs.Dimension, r.guessed
			}
		}
	}
	if !slices.ContainsFunc(columns, func(p placed) bool { return p.Role == obs.Measure }) {
		columns = append(columns, placed{obs.Column{ID: obs.Value, Role: obs.Measure}, -1, 0})
	}
	slices.SortStableFunc(columns, func(a, b placed) int { return cmp.Or(cmp.Compare(a.Role, b.Role), a.rank-b.rank) })
	arranged, from := make([]obs.Column, len(columns)), make([]int, len(columns))
	for i, p := range columns {
		arranged[i], from[i] = p.Column, p.from
	}
	m.Arrange(arranged, from)
}

// fields is Fields for a schema that may be nil.
func (s *Schema) fields() []Field {
	if s == nil {
		return nil
	}
	return s.Fields
}

// columnID gives the time dimension and a lone measure their standard names.
func (s *Schema) columnID(f *Field) string {
	switch {
	case f.Role == obs.Time:
		return obs.TimePeriod
	case f.Role == obs.Measure && s.measures() == 1:
		return obs.Value
	}
	return f.ID
}

// parseAction reads an action's name or its letter.
func parseAction(text string) (obs.Action, error) {
	for _, name := range [...]string{"Information", "Informational", "Append", "Merge", "Replace", "Delete"} {
		if strings.EqualFold(text, name) || strings.EqualFold(text, name[:1]) {
			return obs.Action(name[0]), nil
		}
	}
	switch text {
	case "":
		return 0, nil
	case "Update": // SDMX 2.0
		return obs.Merge, nil
	}
	return 0, fmt.Errorf("the action %.40q is none of Information, Append, Merge, Replace and Delete", text)
}

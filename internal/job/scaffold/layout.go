package scaffold

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"go.yaml.in/yaml/v3"

	"github.com/etl/etl/internal/model/readopts"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/process"
	"github.com/etl/etl/internal/platform/workspace"
	"github.com/etl/etl/internal/platform/yamlfile"
	"github.com/etl/etl/internal/tabular"
)

// layOut returns the descriptor with the read keys that its file needs, and notes each guess.
func (p *Plan) layOut(ctx context.Context, ws *workspace.Workspace, d *snapshot.Descriptor, file string) (*snapshot.Descriptor, error) {
	db, err := openScratchDB(ctx, ws)
	if err != nil {
		return nil, err
	}
	defer db.close()
	if file, err = filepath.Abs(file); err != nil {
		return nil, err
	}
	f := tabular.File{Path: file, Label: path.Base(d.URI.Path()), Name: d.URI.Name(), Ext: d.URI.Ext(), Read: d.Read}
	proposal, failure := tabular.Propose(ctx, db.conn, db.dir, f)
	lines, given := readLines(proposal.Read), readLines(d.Read)
	block := "read:\n" + indent(strings.Join(lines, "\n")+"\n", 2)
	switch {
	case failure != nil && len(lines) > len(given):
		return nil, fmt.Errorf("%w\nThat was with these keys, which are guesses:\n%s", failure, strings.TrimSpace(block))
	case failure != nil:
		return d, nil // The pull says what is wrong, and knows an error page from data.
	case len(proposal.Questions) > 0:
		return nil, &questionError{errors.Join(proposal.Questions...), block, lines}
	}
	if !slices.Equal(lines, given) {
		p.noteLines("The layout was worked out, and is in the descriptor. Builds hold every release to it:\n%s", strings.TrimSpace(block))
		p.noteMissing(proposal.Read.Missing[len(d.Read.Missing):])
		p.hasGuesses = true
		e := yamlfile.Edit(d.Path, d.Text)
		e.DeleteTop("read")
		e.Append(block)
		text, err := e.Bytes()
		if err != nil {
			return nil, err
		}
		if d, err = snapshot.Parse(d.Path, text); err != nil {
			return nil, err
		}
	}
	for _, run := range proposal.LeftOut[:min(len(proposal.LeftOut), maxNotices)] {
		p.note("Left out %s: %s", run.Where, run.First)
		p.hasGuesses = true
	}
	return d, nil
}

// maxNotices is how many notes of one kind are printed.
const maxNotices = 5

// noteLines adds a note of several lines, none of which holds a line break of the producer's.
func (p *Plan) noteLines(format string, args ...any) {
	p.Notes = append(p.Notes, strings.Split(fmt.Sprintf(format, args...), "\n")...)
}

func (p *Plan) noteMissing(guessed []string) {
	if len(guessed) > 0 {
		p.note("Read as no value: %s. If the producer means zero by one of them, fill it in in garden.", firstFew(guessed))
	}
}

// questionError is what only a person can settle, with keys that work.
type questionError struct {
	doubts error
	block  string
	lines  []string
}

func (q *questionError) Error() string {
	var flags []string
	for _, line := range q.lines {
		flags = append(flags, "--read "+process.ShellWord(line))
	}
	return fmt.Sprintf("%v\nNothing was written. If this is what you mean, the file reads with:\n%s"+
		"'etl new' takes each key as a flag, --read KEY=VALUE, or as a line of YAML. So add:\n  %s",
		q.doubts, q.block, strings.Join(flags, " "))
}

// readLines writes each key that is set as one line of YAML.
func readLines(read readopts.Options) (lines []string) {
	var all yaml.Node
	_ = all.Encode(read.Layout) // Plain data always encodes.
	for _, key := range read.Keys() {
		_, value := yamlfile.Lookup(&all, key)
		value.Style = yaml.FlowStyle
		for _, n := range append(value.Content, value) {
			if n.Tag == "!!str" && (scalar(n.Value) != n.Value || strings.ContainsAny(n.Value, ":*")) {
				n.Style = yaml.DoubleQuotedStyle
			}
		}
		text, _ := yaml.Marshal(value)
		lines = append(lines, key+": "+strings.TrimSpace(string(text)))
	}
	return lines
}

// noteFirstRows shows the corner of a table, so that a person can judge the guesses.
func (c *chain) noteFirstRows(ctx context.Context) error {
	const rows, columns, letters = 3, 6, 24
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	line := func(cells []string) {
		for _, cell := range cells[:min(len(cells), columns)] {
			fmt.Fprintf(w, "\t%.*s", letters, strings.Join(strings.Fields(cell), " "))
		}
		fmt.Fprintln(w)
	}
	var names []string
	for _, column := range c.Table.Columns {
		names = append(names, column.Name)
	}
	line(names)
	err := c.conn.EachRow(ctx, duck.AsText(fmt.Sprintf("FROM raw LIMIT %d", rows)), func(row []sql.NullString) error {
		var cells []string
		for _, cell := range row {
			cells = append(cells, cell.String)
		}
		line(cells)
		return nil
	})
	err = errors.Join(err, w.Flush())
	c.note("The table has %d rows and %d columns, and starts:", c.Table.Rows, len(names))
	for shown := range strings.Lines(text.String()) {
		c.note("%s", strings.TrimRight(shown, " \n"))
	}
	return err
}

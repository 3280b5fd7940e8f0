package sqlstep

import (
	"context"
	"path"
	"strings"

	"github.com/etl/etl/internal/executor/sqlstep/sqltext"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/yamlfile"
)

// resolveSideFiles lets SQL name a file beside the step as it would any other.
func (s *session) resolveSideFiles(ctx context.Context, st sqltext.Statement) (sqltext.Statement, error) {
	var edits []sqltext.Edit
	for _, f := range s.task.Side {
		for i, t := range st.Tokens {
			if t.Kind != sqltext.String || t.Text != path.Base(f.Name) && t.Text != f.Name {
				continue
			}
			if st.At(i-1).Is("from", "join") {
				name, _ := s.sideName(f)
				edits = append(edits, sqltext.Edit{Start: t.Start, End: t.End, With: sideSchema + "." + duck.Ident(name)})
			} else if call, isCall := st.CallAt(i - 2); isCall && strings.HasPrefix(st.At(call.First).Name(), "read_") {
				reading, err := s.readCopy(ctx, st, call, f)
				if err != nil {
					return st, err
				}
				edits = append(edits, reading...)
			}
		}
	}
	return st.Apply(edits...), nil
}

// readCopy makes a call of read_csv or its kin read a copy of the side file that is its first argument.
// The copy's path is another in every run, so the SQL must not see it in the column filename. The call is
// therefore put in a subquery, which hides that column where it is only implied, and otherwise replaces it.
func (s *session) readCopy(ctx context.Context, st sqltext.Statement, call sqltext.Call, f dataset.File) ([]sqltext.Edit, error) {
	function, file, last := st.At(call.First), st.At(call.First+2), st.At(call.Last)
	for i := call.First; i < call.Last; i++ {
		isOption := st.At(i).Depth == file.Depth && st.At(i-1).Is(",")
		if isOption && st.At(i).Name() == "filename" && !st.At(i+2).Is("false") {
			return nil, yamlfile.Errorf(st.File, st.At(i).Line, "the option filename would give the path of a temporary copy, "+
				"which is another each time; remove it, and select %s AS filename", duck.Literal(file.Text))
		}
	}
	copied, err := s.copySide(ctx, f)
	if err != nil {
		return nil, err
	}
	subquery := "(FROM "
	if function.Is("read_text", "read_blob") {
		subquery = "(SELECT * REPLACE (" + duck.Literal(file.Text) + " AS filename) FROM "
	}
	if st.At(call.Last+1).Is("with") && st.At(call.Last+2).Is("ordinality") {
		last = st.At(call.Last + 2)
	}
	return []sqltext.Edit{
		{Start: function.Start, End: function.Start, With: subquery},
		{Start: file.Start, End: file.End, With: duck.File(copied)},
		{Start: last.End, End: last.End, With: ")"},
	}, nil
}

package history

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/etl/etl/internal/platform/csvcell"
	"github.com/etl/etl/internal/platform/safename"
	"github.com/etl/etl/internal/platform/textfile"
	"github.com/etl/etl/internal/sdmx"
	"github.com/etl/etl/internal/sdmx/obs"
)

// refreshCodelists writes the labels of each coded column and lists them in
// the metadata. It only adds and renames codes, since old rows use old ones.
func (f *folder) refreshCodelists(schema *sdmx.Schema, columns []string) error {
	if err := os.MkdirAll(f.path(codelistsDir), 0o777); err != nil {
		return err
	}
	entries := []codelistEntry{}
	files := map[string]map[string]string{}
	owners := map[string]sdmx.Ref{}
	for position, column := range columns {
		var old codelistEntry
		if i := slices.IndexFunc(f.meta.Codelists, func(e codelistEntry) bool { return e.Column == column }); i >= 0 {
			old = f.meta.Codelists[i]
		}
		field := schema.Field(column)
		if position == 0 || field == nil || field.Codelist == nil {
			if old.ID != "" {
				entries = append(entries, old)
			}
			continue
		}
		list := field.Codelist
		entry := codelistEntry{
			ID: list.ID, Path: codelistPath(list.Ref, owners), Type: "reference", Kind: "dimension",
			Labels: map[string]string{}, Column: column, Position: position,
		}
		if field.Role != obs.Dimension && field.Role != obs.Time {
			entry.Kind = "attribute"
		}
		maps.Copy(entry.Labels, list.Name)
		entries = append(entries, entry)

		if files[entry.Path] == nil {
			files[entry.Path] = map[string]string{}
		}
		labels := files[entry.Path]
		for _, earlier := range slices.Compact([]string{old.Path, entry.Path}) {
			if err := f.readLabels(earlier, labels); err != nil {
				return err
			}
		}
		for code, name := range list.Labels() {
			labels[code] = cmp.Or(name, labels[code])
		}
	}
	for name, labels := range files {
		text := []byte("code,name\n")
		for _, code := range slices.Sorted(maps.Keys(labels)) {
			text = append(csvcell.AppendRow(text, code, labels[code]), '\n')
		}
		if err := f.write(name, text); err != nil {
			return err
		}
	}
	f.meta.Codelists, f.meta.Files.Codelists = entries, map[string]string{}
	for _, entry := range entries {
		f.meta.Files.Codelists[entry.Column] = entry.Path
	}
	return nil
}

// codelistPath gives two lists that share an id a file each.
func codelistPath(ref sdmx.Ref, owners map[string]sdmx.Ref) string {
	name := safename.Of(ref.ID)
	if owner, taken := owners[strings.ToLower(name)]; taken && owner != ref {
		name += safename.Tag(ref.String())
	}
	owners[strings.ToLower(name)] = ref
	return codelistsDir + "/" + name + ".csv"
}

// readLabels adds the labels in a file under codelists/, if that file exists.
func (f *folder) readLabels(name string, labels map[string]string) error {
	if path.Dir(name) != codelistsDir {
		return nil
	}
	text, err := os.ReadFile(f.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	reader := csv.NewReader(bytes.NewReader(bytes.TrimPrefix(text, []byte(textfile.Mark))))
	reader.FieldsPerRecord = 2
	rows, err := reader.ReadAll()
	if err != nil {
		return fmt.Errorf("%s: %w; mend it, or delete it and lose the labels of retired codes", f.path(name), err)
	}
	for _, row := range rows[min(1, len(rows)):] {
		labels[row[0]] = cmp.Or(row[1], labels[row[0]])
	}
	return nil
}

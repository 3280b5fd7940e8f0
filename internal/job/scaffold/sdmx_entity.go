package scaffold

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/etl/etl/internal/executor/sqlstep/regions"
	"github.com/etl/etl/internal/platform/jsonfile"
)

// areaNames matches the ids that providers give to the dimension that says where.
const areaNames = `country|geo|geography|area|location|cou|cty|reporter|entity|region|itter107`

// entityColumn picks the dimension that says where or, failing that, the one with most codes. It returns nil if there is none.
func (f *flow) entityColumn(ctx context.Context, dimensions []*column, flag string) (*column, error) {
	if flag != "" {
		chosen, err := f.chosen("--entity", flag)
		if err != nil {
			return nil, err
		}
		// A label stands for its dimension, which must not be in the key twice.
		return cmp.Or(f.column(strings.TrimSuffix(chosen[0].Name, "_label")), chosen[0]), nil
	}
	neverEntities := slices.Concat(frequencyNames(), unitNames(), baseNames(), multiplierNames(), []string{"period_kind", "time_period"})
	var best *column
	var bestRank []int64
	for _, c := range dimensions {
		if c.nulls > 0 || slices.Contains(neverEntities, c.Name) {
			continue
		}
		// An area that is only the other party, or that has one code beside another with many, ranks lower.
		rank := []int64{0, 0, c.distinct}
		isArea := hasWord(c, areaNames) || f.holdsCountries(ctx, c)
		if isArea {
			rank[0] = 1
		}
		if isArea && c.distinct > 1 && !hasWord(c, "counterpart|partner|cp") {
			rank[1] = 2
		} else if isArea && c.distinct > 1 {
			rank[1] = 1
		}
		if slices.Compare(rank, bestRank) > 0 {
			best, bestRank = c, rank
		}
	}
	return best, nil
}

// holdsCountries goes by labels, since codes such as NO and PA mean other things too. Only a dimension named for areas may go by its codes.
func (f *flow) holdsCountries(ctx context.Context, c *column) bool {
	share := func(sql string) float64 {
		names := f.ask(ctx, "SELECT DISTINCT %s::VARCHAR FROM raw WHERE %s IS NOT NULL", sql, c.sql)
		all := max(len(names), 1)
		known := slices.DeleteFunc(names, func(name string) bool { _, found := f.atlas.Lookup(name); return !found })
		return float64(len(known)) / float64(all)
	}
	label := f.label(ctx, c)
	if hasWord(c, areaNames) {
		return max(share(c.sql), share(label)) >= 0.3
	}
	return label != c.sql && share(label) >= 0.7
}

func (f *flow) entityAxis(ctx context.Context, c *column) field {
	f.Harmonized = f.holdsCountries(ctx, c)
	if !f.Harmonized {
		return *keyField("entity", f.label(ctx, c), c)
	}
	f.mapCodes(ctx, c)
	return *keyField("country", "harmonize("+c.sql+")", c)
}

// mapCodes names an SDMX provider's own codes, such as EA20, by its own labels.
// A label also overrules a code that only looks like a country's, as ME for Middle East does.
func (f *flow) mapCodes(ctx context.Context, code *column) {
	var lines, kept []string
	labels := cmp.Or(f.column(code.Name+"_label"), code)
	for _, pair := range f.ask(ctx, "SELECT DISTINCT concat(%s, chr(31), %s) FROM raw ORDER BY 1", code.sql, labels.sql) {
		id, label, _ := strings.Cut(pair, "\x1f")
		byCode, _ := f.atlas.Lookup(id)
		name, _ := f.atlas.Lookup(label)
		if name == "" && !f.resembles(label, id, byCode) {
			name = cmp.Or(label, id)
			kept = append(kept, name)
		}
		if name != "" && name != byCode {
			lines = append(lines, "  "+jsonfile.Quote(id)+": "+jsonfile.Quote(name))
		}
	}
	file := f.uri("garden").Source() + regions.MappingSuffix
	if len(lines) > 0 {
		f.create(file, "{\n"+strings.Join(lines, ",\n")+"\n}\n")
	}
	if len(kept) > 0 {
		f.note("Areas that keep the provider's names (%d): %s. Review them in %s.", len(kept), firstFew(kept), file)
	}
}

// resembles reports whether a label that is no region's name fits the region that its code stands for.
func (f *flow) resembles(label, code, region string) bool {
	near := f.atlas.Suggest(label, 1)
	return region != "" && (label == "" || label == code || strings.Contains(label, region) || len(near) > 0 && near[0].Name == region)
}

package scaffold

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// These are the ids that providers give to components with a known meaning.

func frequencyNames() []string { return []string{"freq", "frequency", "bbk_std_freq"} }
func unitNames() []string      { return []string{"unit_measure", "unit_meas", "unit", "uom", "bbk_unit"} }

// baseNames are those of an index's base period, which is a part of its unit.
func baseNames() []string { return []string{"base_per", "base_period", "unit_index_base"} }

// multiplierNames are those of powers of ten. The IMF's SCALE is not one, since its values are scaled already.
func multiplierNames() []string {
	return []string{"unit_mult", "unit_multiplier", "scalar_factor", "powercode", "bbk_unit_mult"}
}

// MultiplierPattern matches the id of any multiplier.
func (*flow) MultiplierPattern() string { return strings.Join(multiplierNames(), "|") }

// addValues selects the measures, each times its own row's multiplier.
func (f *flow) addValues(ctx context.Context) {
	for _, c := range f.present(f.measureNames...) {
		if c.Name == "obs_value" {
			f.Values = append(f.Values, field{Name: "value", SQL: f.scaled(ctx, c), Number: true})
		} else if f.always(ctx, "try_cast(%s AS DOUBLE) IS NOT NULL OR %[1]s IS NULL", c.sql) {
			f.Values = append(f.Values, field{Name: freeName(c.Name), SQL: f.scaled(ctx, c), Title: asTitle(c.Name), Number: true})
		} else {
			f.Values = append(f.Values, field{Name: freeName(c.Name), SQL: c.sql, Title: asTitle(c.Name)})
		}
	}
	switch text := f.column("obs_value_text"); {
	case text == nil:
	case text.distinct == 0:
		f.AllNumbers = true
	default:
		f.Values = append(f.Values, field{Name: "value_text", SQL: text.sql, Title: "as text"})
		f.note("Some values are text, such as %q. They are in value_text, with no multiplier applied.", f.first(ctx, text.sql))
	}
}

// scaled is a measure times ten to the power of its multiplier. It also plans the checks of that multiplier.
func (f *flow) scaled(ctx context.Context, measure *column) string {
	value := measure.sql
	if measure.text() {
		value = "nullif(" + value + ", 'NaN')::DOUBLE"
	}
	var powers []string
	for _, c := range f.declared(multiplierNames()...) {
		powers = append(powers, "try_cast("+c.sql+" AS INTEGER)")
		if !slices.Contains(f.Multipliers, c.sql) {
			f.Multipliers = append(f.Multipliers, c.sql)
		}
		if measure.Name == "obs_value" && f.always(ctx, "%s IS NOT NULL OR obs_value IS NULL", c.sql) {
			f.Required = append(f.Required, c.sql)
		}
	}
	if len(powers) == 0 {
		return value
	}
	power := powers[0]
	if len(powers) > 1 {
		power = "coalesce(" + strings.Join(powers, ", ") + ")"
	}
	return fmt.Sprintf(`-- Rounding to 15 digits keeps 1.1 thousand from becoming 1100.0000000000002.
    CASE
        WHEN %[2]s <> 0 THEN printf('%%.15g', %[1]s * pow(10, %[2]s))::DOUBLE
        ELSE %[1]s
    END`, value, power)
}

// addUnit takes the unit from the data. An attribute that would give one indicator two units joins the key.
func (f *flow) addUnit(ctx context.Context) {
	var parts []string
	for _, c := range f.declared(slices.Concat(unitNames(), baseNames())...) {
		text := f.label(ctx, c)
		if slices.Contains(baseNames(), c.Name) {
			text = "'base ' || " + text
		}
		// Codes such as _Z and SO stand for "not applicable".
		if !slices.Contains(baseNames(), c.Name) || !f.always(ctx, "%s IN ('_Z', 'SO')", c.sql) {
			parts = append(parts, text)
		}
		if slices.Contains(f.dimensionNames, c.Name) {
			continue
		}
		indicator := []string{"1"}
		for _, d := range f.Dimensions {
			indicator = append(indicator, d.SQL)
		}
		valued := "TRUE"
		if f.column("obs_value") != nil {
			valued = "obs_value IS NOT NULL"
		}
		mixed := f.count(ctx, fmt.Sprintf("SELECT %s FROM raw WHERE %s GROUP BY %[1]s HAVING count(DISTINCT coalesce(%[3]s, '')) > 1",
			strings.Join(indicator, ", "), valued, c.sql))
		if mixed > 0 {
			f.addComponent(ctx, c)
		} else if c.distinct == 1 {
			f.addConstant(ctx, c)
		}
	}
	if len(parts) > 0 {
		f.ValueUnit = "concat_ws(', ', " + strings.Join(parts, ", ") + ")"
	}
}

// addStatus words each value's flags, and leaves a normal value without any. Flags that no row has today count too.
func (f *flow) addStatus() {
	normal := map[string]string{"obs_status": "A", "obs_qual": "DEF", "status_can": "0", "symbol": "0"}
	var parts []string
	for _, c := range f.declared("obs_status", "obs_flag", "obs_qual", "status_can", "symbol") {
		text := c.sql
		if label := f.column(c.Name + "_label"); label != nil {
			text = fmt.Sprintf("coalesce(%s, %s)", label.sql, c.sql)
		}
		if code := normal[c.Name]; code != "" {
			text = fmt.Sprintf("CASE WHEN %s <> '%s' THEN %s END", c.sql, code, text)
		}
		if !slices.Contains(f.dimensionNames, c.Name) {
			parts = append(parts, text)
		}
	}
	f.Status = strings.Join(parts, ",\n        ")
	if len(parts) > 1 {
		f.Status = "nullif(concat_ws(\n        '; ',\n        " + f.Status + "\n    ), '')"
	}
}

// Described lists the columns of garden that describe its values.
func (f *flow) Described() []field {
	all := []field{{Name: "value_unit", SQL: f.ValueUnit}, {Name: "value_status", SQL: f.Status}, {Name: "time_period", SQL: f.Period}}
	return slices.DeleteFunc(all, func(c field) bool { return c.SQL == "" })
}

// TitleOf names a value column, and after it the given selection.
func (f *flow) TitleOf(value field, selection string) string {
	title := f.Title
	if value.Title != "" {
		title += " (" + value.Title + ")"
	}
	return strings.TrimSuffix(title+": "+selection, ": ")
}

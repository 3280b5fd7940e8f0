package obs

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

type row [5]string // two dimensions, period, value, flag

func testColumns() []Column {
	return []Column{{ID: "A"}, {ID: "B"}, {ID: TimePeriod, Role: Time}, {ID: Value, Role: Measure}, {ID: "FLAG", Role: Attribute}}
}

func build(t *testing.T, batchRows int, rows []row, actions []Action) *Table {
	t.Helper()
	b := NewBuilder(testColumns()...)
	b.maxRows = batchRows
	for i, r := range rows {
		for column, text := range r {
			b.Set(column, []byte(text))
		}
		b.Emit(actions[i%len(actions)])
	}
	table, err := b.Table()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { table.Close() })
	return table
}

func rowsOf(t *testing.T, table *Table) (rows []row) {
	t.Helper()
	err := table.Each(t.Context(), func(b *Batch) error {
		for i := range b.Len {
			var r row
			for column := range r {
				r[column] = string(b.Value(column, i))
			}
			rows = append(rows, r)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

// applyPlainly is the standard's text, on a map.
func applyPlainly(state map[[3]string]row, r row, action Action) {
	if action != Delete {
		key := [3]string(r[:3])
		if old := state[key]; action != Replace {
			r[3], r[4] = cmp.Or(r[3], old[3]), cmp.Or(r[4], old[4])
		}
		state[key] = r
		return
	}
	for key, old := range state {
		if key != [3]string{cmp.Or(r[0], key[0]), cmp.Or(r[1], key[1]), cmp.Or(r[2], key[2])} {
			continue
		}
		for i := 3; i < 5; i++ {
			if r[i] != "" {
				old[i] = ""
			}
		}
		if state[key] = old; r[3] == "" && r[4] == "" {
			delete(state, key)
		}
	}
}

func TestCurrentAgreesWithAMap(t *testing.T) {
	periods := []string{"2019", "2020-M01", "2020-02", "2020-Q2", "2020-10", "later"} // in order, though not as text
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 0))
		pick := func(texts ...string) string { return texts[random.IntN(len(texts))] }
		rows, actions, state := []row{}, []Action{}, map[[3]string]row{}
		for range 1 + random.IntN(200) {
			r := row{pick("a", "ab", "b"), pick("x", "y", "é"), pick(periods...), pick("", "1", "2", "NaN"), pick("", "", "p")}
			action := []Action{0, Information, Append, Merge, Replace, Delete}[random.IntN(6)]
			if action == Delete && random.IntN(2) == 0 {
				r[random.IntN(3)], r[random.IntN(5)] = "", ""
			}
			if old := state[[3]string(r[:3])][3]; (action == 0 || action == Information) && old != "" && r[3] != "" {
				r[3] = old // another would be a conflict
			}
			rows, actions = append(rows, r), append(actions, action)
			applyPlainly(state, r, action)
		}
		want := slices.SortedFunc(maps.Values(state), func(a, b row) int {
			return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a[1], b[1]), slices.Index(periods, a[2])-slices.Index(periods, b[2]))
		})
		current, _, err := build(t, 1+random.IntN(40), rows, actions).current(t.Context(), 2+random.IntN(6))
		if err != nil {
			t.Fatal(err)
		}
		if got := rowsOf(t, current); !slices.Equal(got, want) {
			t.Fatalf("seed %d:\n got %q\nwant %q", seed, got, want)
		}
		current.Close()
	}
}

func TestLargeTablesSpillAndSort(t *testing.T) {
	var want []row
	for i := range 100_000 {
		want = append(want, row{fmt.Sprintf("%06d", i/7), "x", strconv.Itoa(2000 + i%7), strconv.Itoa(i), fmt.Sprintf("%0100d", i)})
	}
	rows := slices.Clone(want)
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	table := build(t, batchRows, rows, []Action{0})
	current, warnings, err := table.Current(t.Context())
	if err != nil || len(warnings) > 0 || table.spool.file == nil {
		t.Fatal(err, warnings, table.spool.file)
	}
	defer current.Close()
	if !slices.Equal(rowsOf(t, table), rows) || !slices.Equal(rowsOf(t, current), want) {
		t.Error("the rows changed")
	}
}

func TestScopesSurviveAFullDictionary(t *testing.T) {
	b := NewBuilder(testColumns()...)
	b.Push(0, []byte("outer"))
	for i := range 70_000 { // series without observations
		mark := b.Mark()
		b.Push(0, []byte(strconv.Itoa(i)))
		b.Restore(mark)
	}
	b.Emit(0)
	table, err := b.Table()
	if err != nil {
		t.Fatal(err)
	}
	if got := rowsOf(t, table); !slices.Equal(got, []row{{"outer"}}) {
		t.Errorf("got %q", got)
	}
}

func TestHashSeesContentAlone(t *testing.T) {
	hash := func(rows ...row) string {
		sum, err := build(t, 2, rows, []Action{0}).Hash(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		return fmt.Sprintf("%x", sum)
	}
	a, b, c := row{"a", "x", "2020", "1", "p"}, row{"b", "x", "2020", "2"}, row{"c", "x", "2020"}
	want := hash(a, b, c)
	if got := hash(row{"c", "x", "2020", "NaN"}, row{"b", "x", "2020", "2.0"}, a); got != want {
		t.Error("order or spelling changed the hash")
	}
	for name, other := range map[string]string{
		"swapped values":  hash(row{"a", "x", "2020", "2", "p"}, row{"b", "x", "2020", "1"}, c),
		"swapped columns": hash(row{"x", "a", "2020", "1", "p"}, b, c),
		"moved flag":      hash(row{"a", "x", "2020", "1"}, row{"b", "x", "2020", "2", "p"}, c),
		"lost empty row":  hash(a, b),
		"doubled rows":    hash(a, b, c, c, c),
	} {
		if other == want {
			t.Errorf("%s left the hash as it was", name)
		}
	}
}

func FuzzNumber(f *testing.F) {
	for _, text := range []string{"1", "-0.125", ".5", "5.", ".", "-", "+1", "1e5", " 7 ", "1.2.3", "0x10", "1_0", "Inf", "NaN", "1e999", "999999999999999", "0.1234567890123"} {
		f.Add(text)
	}
	decimal := regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`)
	f.Fuzz(func(t *testing.T, text string) {
		got, ok := Number([]byte(text))
		want, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if ok != (err == nil && decimal.MatchString(strings.TrimSpace(text))) || ok && math.Float64bits(got) != math.Float64bits(want) {
			t.Errorf("Number(%q) = %v, %v", text, got, ok)
		}
	})
}

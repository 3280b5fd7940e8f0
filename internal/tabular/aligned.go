package tabular

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/etl/etl/internal/model/readopts"
	"github.com/etl/etl/internal/platform/textfile"
)

// addText adds a text file whose name does not say what separates its fields.
func (o *opener) addText(ctx context.Context, s *tableScan, p part) error {
	g, err := o.textGrid(ctx, p, s.layout)
	if err != nil {
		return err
	}
	_, err = s.addGrid(g, p.member)
	return err
}

func (o *opener) textGrid(ctx context.Context, p part, l readopts.Layout) (grid, error) {
	head, err := readHead(p.path, headBytes)
	if err != nil {
		return grid{}, err
	}
	if l.Delimiter == "" {
		l.Delimiter = evenDelimiter(head)
	}
	if l.Delimiter != " " {
		return o.csvGrid(ctx, p, l)
	}
	if len(head) == headBytes {
		head = head[:strings.LastIndexAny(head, "\r\n")+1]
	}
	columns := alignmentOf(head)
	if columns.width == 0 {
		return grid{}, fmt.Errorf("%s: %w: no lines of it have numbers in columns. "+
			"If it is a table, name what separates its fields, as in read: {format: csv, delimiter: \";\"}", p.label, ErrNotTabular)
	}
	in := &place{p.label, "line"}
	return grid{place: in, delimiter: ' ', rows: func(yield func(row) error) error {
		f, err := os.Open(p.path)
		if err != nil {
			return err
		}
		defer f.Close()
		lines := bufio.NewScanner(f)
		lines.Buffer(nil, maxRecord)
		lines.Split(scanLines)
		cutter := lineCutter{alignment: columns}
		var texts textSpace
		for at := 1; lines.Scan(); at++ {
			r := row{in: in, at: at, cells: cutter.cut(strings.TrimPrefix(texts.keep(lines.Bytes()), textfile.Mark))}
			if len(r.cells) > maxColumns {
				return r.errorf("more than the limit of %d fields", maxColumns)
			}
			if err := yield(r); err != nil {
				return err
			}
		}
		if errors.Is(lines.Err(), bufio.ErrTooLong) {
			return fmt.Errorf("%s: a line is longer than the limit of %d MiB; read it in a script step", p.label, maxRecord>>20)
		}
		return lines.Err()
	}}, nil
}

// scanLines is bufio.ScanLines, but a lone carriage return ends a line too.
func scanLines(data []byte, atEnd bool) (advance int, line []byte, err error) {
	at := slices.IndexFunc(data, func(b byte) bool { return b == '\r' || b == '\n' })
	if at >= 0 && at+1 < len(data) && data[at] == '\r' && data[at+1] != '\n' {
		return at + 1, data[:at], nil
	}
	return bufio.ScanLines(data, atEnd)
}

// evenDelimiter returns the character that most of the first lines with digits hold equally often, or else a space.
func evenDelimiter(head string) string {
	all := slices.DeleteFunc(unquotedLines(head), func(line string) bool { return strings.HasPrefix(line, "#") })
	lines := slices.DeleteFunc(slices.Clone(all), func(line string) bool { return !strings.ContainsAny(line, "0123456789") })
	if len(lines) == 0 {
		lines = all
	}
	for _, delimiter := range []string{"\t", ";", "|", ","} {
		if delimiter == "," {
			for i, line := range lines {
				// The comma of a number that stands among spaces separates nothing.
				if words := strings.Fields(line); len(words) > 1 {
					lines[i] = strings.Join(slices.DeleteFunc(words, isValue), " ")
				}
			}
		}
		if length, _ := evenRun(lines, delimiter); 2*length > len(lines) {
			return delimiter
		}
	}
	return " "
}

// isValue reports whether a word is a number, a date or a sign for a missing one.
func isValue(word string) bool {
	return strings.Trim(word, "-*") == "" || valueShape(word)&text == 0
}

// word is a field of a line, and the characters that it covers.
type word struct {
	text       string
	start, end int
}

// wordsOf cuts a line at its spaces, except inside quotes.
func wordsOf(line string) []word { return splitWords(nil, line) }

// splitWords is wordsOf in the memory of an earlier result.
func splitWords(words []word, line string) []word {
	words = words[:0]
	for at := 0; ; {
		rest := line[runOf(line, true):]
		if rest == "" {
			return words
		}
		at += len(line) - len(rest)
		end := runOf(rest, false)
		field := rest[:end]
		if rest[0] == '"' {
			inside, after, isClosed := strings.Cut(rest[1:], `"`)
			if isClosed && (after == "" || after[0] == ' ') {
				field, end = inside, len(inside)+2
			}
		}
		width := utf8.RuneCountInString(rest[:end])
		words = append(words, word{field, at, at + width})
		line, at = rest[end:], at+width
	}
}

// runOf counts the bytes at the start of a text that are spaces, or that are not.
func runOf(text string, spaces bool) (n int) {
	for n < len(text) && (text[n] == ' ' || text[n] == '\t') == spaces {
		n++
	}
	return n
}

// splitPhrases is splitWords, but a name of several words, such as New Zealand, is one field.
func splitPhrases(words []word, line string) []word {
	words = splitWords(words, line)
	phrases, follows := words[:0], false
	for _, w := range words {
		isName := !isValue(w.text)
		if last := len(phrases) - 1; follows && isName && phrases[last].end+1 == w.start {
			phrases[last].text += " " + w.text
			phrases[last].end = w.end
		} else {
			phrases = append(phrases, w)
		}
		follows = isName
	}
	return phrases
}

// isData tells a line of a table from a title, a header or a note.
func isData(words []word) bool {
	if len(words) < 2 || strings.HasPrefix(words[0].text, "#") {
		return false
	}
	values := 0
	for _, w := range words {
		if isValue(w.text) {
			values++
		}
	}
	return 2*values >= len(words) || isValue(words[len(words)-1].text)
}

// alignment is how the lines of a table are cut into its columns.
type alignment struct {
	width int
	split func(reused []word, line string) []word
	spans []word // the characters that each column covers; nil unless they line up
}

// alignmentOf learns from the longest run of lines that hold data.
func alignmentOf(head string) alignment {
	var longest, run []string
	head = strings.TrimPrefix(head, textfile.Mark)
	for line := range strings.FieldsFuncSeq(head, func(r rune) bool { return r == '\n' || r == '\r' }) {
		run = append(run, line)
		if !isData(wordsOf(line)) {
			run = nil
		}
		if len(run) > len(longest) {
			longest = run
		}
	}
	// A title such as "Table 1" may stand right above the data.
	if len(longest) > 2 && !strings.Contains(longest[0], "  ") && strings.Contains(longest[1], "  ") {
		longest = longest[1:]
	}
	byWords, isEven := align(longest, splitWords)
	byPhrases, phrasesAreEven := align(longest, splitPhrases)
	// A name of two words beside an empty cell keeps the count of words even, but they do not line up.
	hidesEmptyCells := byWords.spans == nil && byPhrases.spans != nil && byPhrases.width == byWords.width
	if hidesEmptyCells || !isEven && (phrasesAreEven || byPhrases.spans != nil) {
		return byPhrases
	}
	return byWords
}

// align also reports whether every line has as many fields.
func align(lines []string, split func([]word, string) []word) (a alignment, isEven bool) {
	a.split = split
	var all []word
	for _, line := range lines {
		words := split(nil, line)
		a.width = max(a.width, len(words))
		all = append(all, words...)
	}
	slices.SortFunc(all, func(a, b word) int { return a.start - b.start })
	for _, w := range all {
		if last := len(a.spans) - 1; last >= 0 && w.start < a.spans[last].end {
			a.spans[last].end = max(a.spans[last].end, w.end)
		} else {
			a.spans = append(a.spans, w)
		}
	}
	if len(a.spans) != a.width {
		a.spans = nil
	}
	return a, len(all) == a.width*len(lines)
}

// lineCutter cuts many lines with few allocations.
type lineCutter struct {
	alignment
	words []word
	space cellSpace
}

// cut returns the cells of a line. A title or a note is one cell, and a line of data that does not fit keeps its own count.
func (a *lineCutter) cut(line string) []string {
	if strings.HasPrefix(line, "#") {
		return []string{line}
	}
	a.words = a.split(a.words, line)
	words := a.words
	if len(words) == a.width {
		return a.textsOf(words)
	}
	// A header may have names of several words, or words with one space between them, whatever the data has.
	for _, other := range [][]word{splitPhrases(nil, line), wordsOf(line)} {
		if len(other) == a.width && !isData(other) {
			return a.textsOf(other)
		}
	}
	if cells, fits := a.byPosition(words); fits {
		return cells
	}
	if isData(words) {
		return a.textsOf(words)
	}
	return []string{line}
}

// byPosition puts each word in the column that it stands in, which leaves the other cells empty.
func (a alignment) byPosition(words []word) (cells []string, fits bool) {
	cells = make([]string, len(a.spans))
	for _, w := range words {
		overlaps := func(span word) bool { return w.start < span.end && span.start < w.end }
		i := slices.IndexFunc(a.spans, overlaps)
		if i < 0 || cells[i] != "" || slices.ContainsFunc(a.spans[i+1:], overlaps) {
			return nil, false
		}
		cells[i] = w.text
	}
	return cells, true
}

func (a *lineCutter) textsOf(words []word) []string {
	texts, _ := a.space.take(len(words))
	for i, w := range words {
		texts[i] = w.text
	}
	return texts
}

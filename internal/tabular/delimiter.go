package tabular

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/etl/etl/internal/model/readopts"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/textfile"
)

// sniffDelimiter asks DuckDB. The whole file is then held to its answer.
func (o *opener) sniffDelimiter(ctx context.Context, p part, head string) (byte, error) {
	usual := string(p.format.delimiter)
	// Where there is no choice, asking would cost more than reading a small file.
	onlyCommas := usual == "," && !strings.ContainsAny(head, ";\t|")
	tsvWithTabs := usual == "\t" && strings.Contains(head, usual)
	if onlyCommas || tsvWithTabs {
		return usual[0], nil
	}
	lines := unquotedLines(head)
	sample := withoutPunctuation(lines)
	path, err := o.save(func(w io.Writer) error {
		_, err := io.WriteString(w, sample)
		return err
	})
	if err != nil {
		return 0, err
	}
	var found string
	const sniff = `SELECT Delimiter FROM sniff_csv(%s, header=true, all_varchar=true, quote='"', escape='"',
		comment='', null_padding=true, sample_size=-1, max_line_size=%d, buffer_size=%[2]d)`
	if err := o.conn.QueryRowContext(ctx, fmt.Sprintf(sniff, duck.File(path), 2*len(sample)+1024)).Scan(&found); err != nil {
		return 0, fmt.Errorf(`%s: its delimiter is unclear; name it, as in read: {delimiter: ";"}: %w`, p.label, err)
	}
	// A character that is in only one line, and not the first, is part of a value.
	if linesWith(lines, found) <= 1 && linesWith(lines[:1], found) == 0 {
		found = usual
	}
	// DuckDB does not say when it was a close call, or took the table for titles.
	length, width := evenRun(lines, found)
	for _, rival := range []string{"\t", ";", ",", "|"} {
		rivalLength, rivalWidth := evenRun(lines, rival)
		winsTie := rival == "\t" || rivalWidth >= width && found != "\t"
		fitsAsWell := rivalLength > length || rivalLength == length && winsTie
		if rival != found && rivalLength > 1 && fitsAsWell {
			err := fmt.Errorf("%s: both %q and %q could separate its fields; say which, as in read: {delimiter: %[3]q}",
				p.label, found, rival)
			return 0, withGuess(err, func(l *readopts.Layout) { l.Delimiter = likeliestDelimiter(lines) })
		}
	}
	return found[0], nil
}

// unquotedLines returns the first lines that are not empty, without quoted text.
// DuckDB's sniffer fails at a stray quote and at mixed line ends.
func unquotedLines(head string) []string {
	var lines []string
	for line := range strings.FieldsFuncSeq(head, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if len(lines) == headRows {
			break
		} else if strings.Trim(line, " ") != "" {
			lines = append(lines, line)
		}
	}
	text := strings.ToValidUTF8(strings.TrimPrefix(strings.Join(lines, "\n"), textfile.Mark), "?")
	if strings.Contains(text, `"`) {
		text = regexp.MustCompile(`(^|[,;\t|\n]) *(?:"[^"]*")+`).ReplaceAllString(text, "${1}x")
	}
	return strings.Split(strings.ReplaceAll(text, `"`, "x"), "\n")
}

// withoutPunctuation joins lines, less decimal commas and the marks in titles, notes
// and names. The sniffer favours the widest line, so one sentence would outweigh a table.
func withoutPunctuation(lines []string) string {
	text := strings.Join(lines, "\n") + "\n"
	text = regexp.MustCompile(`(?m)(^|[;\t])[ \d.-]*\d,[\d,]+`).ReplaceAllString(text, "${1}0")
	for _, mark := range []string{", ", "; ", "| "} {
		if 3*linesWith(lines, mark) <= 2*len(lines) {
			text = strings.ReplaceAll(text, mark, " ")
		}
	}
	return text
}

func linesWith(lines []string, text string) (n int) {
	for _, line := range lines {
		if strings.Contains(line, text) {
			n++
		}
	}
	return n
}

// likeliestDelimiter returns the delimiter that the most lines in a row hold equally often, or "".
// A comma loses a tie, because it is also part of numbers and names.
func likeliestDelimiter(lines []string) (best string) {
	longest := 1
	for _, delimiter := range []string{"\t", ";", "|", ","} {
		if length, _ := evenRun(lines, delimiter); length > longest {
			best, longest = delimiter, length
		}
	}
	return best
}

// evenRun returns the most lines in a row that hold a delimiter equally often, and how often.
func evenRun(lines []string, delimiter string) (length, width int) {
	run, last := 0, 0
	for _, line := range lines {
		if n := strings.Count(line, delimiter); n != last {
			run, last = 0, n
		}
		run++
		if last > 0 && run > length {
			length, width = run, last
		}
	}
	return length, width
}

package paging

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"errors"
	"io"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/zeebo/xxh3"

	"github.com/etl/etl/internal/platform/textfile"
)

// Shape says how to find the records in a reply.
type Shape struct {
	Format   string // json, jsonl or csv; in any other, no records are counted
	Encoding string
	Records  string // read.records
}

// reply is one answer of an API: its records, and what it says about the others.
type reply struct {
	header  http.Header
	values  map[string]string   // what stands outside the lists, by JSON Pointer; a null is empty
	lists   map[string][]uint64 // the hashes of each list's items
	at      string              // the pointer of the list that holds the records
	records []uint64
	found   bool // there is such a list, though it may be empty
}

func readReply(path string, shape Shape, header http.Header) (*reply, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	r := &reply{header: header, values: map[string]string{}, lists: map[string][]uint64{}}
	text := bufio.NewReader(textfile.NewReader(f, shape.Encoding))
	if start, _ := text.Peek(len(textfile.Mark)); string(start) == textfile.Mark {
		_, _ = text.Discard(len(start)) // They were just seen.
	}
	switch shape.Format {
	case "json":
		err = r.walk(jsontext.NewDecoder(text, jsontext.AllowDuplicateNames(true)))
		r.findRecords(shape.Records)
	case "jsonl":
		r.records, err = hashItems(jsontext.NewDecoder(text, jsontext.AllowDuplicateNames(true)), nil)
		r.found = true
	case "csv":
		r.records, err = hashLines(text)
		r.found = true
	}
	return r, err
}

// hashLines counts the first line as the header.
func hashLines(text io.Reader) (hashes []uint64, err error) {
	lines := csv.NewReader(text)
	lines.FieldsPerRecord, lines.LazyQuotes, lines.ReuseRecord = -1, true, true
	for isHeader := true; ; isHeader = false {
		fields, err := lines.Read()
		if errors.Is(err, io.EOF) {
			return hashes, nil
		} else if err != nil {
			return nil, err
		}
		if !isHeader {
			hashes = append(hashes, xxh3.HashString(strings.Join(fields, "\x00")))
		}
	}
}

// hashItems reads to the end of a list, or of the file.
func hashItems(d *jsontext.Decoder, hashes []uint64) ([]uint64, error) {
	for d.PeekKind() != ']' {
		item, err := d.ReadValue()
		if errors.Is(err, io.EOF) {
			return hashes, nil
		} else if err != nil {
			return nil, err
		}
		hashes = append(hashes, xxh3.Hash(item))
	}
	_, err := d.ReadToken()
	return hashes, err
}

// walk reads one value, and notes the lists and single values near the top of the document.
func (r *reply) walk(d *jsontext.Decoder) error {
	const deepest, mostValues = 6, 10_000
	if d.StackDepth() > deepest || len(r.values)+len(r.lists) > mostValues {
		return d.SkipValue()
	}
	token, err := d.ReadToken()
	if err != nil {
		return err
	}
	at := string(d.StackPointer())
	switch token.Kind() {
	case '[':
		return r.walkList(d, at)
	case 'n':
		r.values[at] = ""
	case '{':
		for d.PeekKind() != '}' {
			if _, err := d.ReadToken(); err != nil {
				return err
			}
			if err := r.walk(d); err != nil {
				return err
			}
		}
		_, err = d.ReadToken()
	default:
		r.values[at] = token.String()
	}
	return err
}

func (r *reply) walkList(d *jsontext.Decoder, at string) (err error) {
	if kind := d.PeekKind(); kind != '{' && kind != '[' && kind != ']' {
		_, err = hashItems(d, nil) // Single values are no records.
		return err
	}
	var hashes []uint64
	if at == "" && d.PeekKind() == '{' {
		first, err := d.ReadValue()
		if err != nil {
			return err
		}
		hashes = append(hashes, xxh3.Hash(first))
		// Some APIs send a list of two: what they say about the page, and its records.
		envelope := "[" + string(first) + "]"
		if kind := d.PeekKind(); kind == '[' || kind == 'n' {
			about := jsontext.NewDecoder(strings.NewReader(envelope), jsontext.AllowDuplicateNames(true))
			_, _ = about.ReadToken() // It is the bracket from above.
			return cmp.Or(r.walk(about), r.walk(d))
		}
	}
	r.lists[at], err = hashItems(d, hashes)
	return err
}

func isUsualList(at string) bool {
	return slices.Contains([]string{"records", "results", "items", "data", "value", "features", "rows", "observations"}, nameOf(at))
}

// findRecords takes the list that read.records names, or else the longest of those with a usual name, or of all.
func (r *reply) findRecords(stated string) {
	if stated != "" {
		r.at = "/" + strings.TrimPrefix(stated, "/")
	} else if len(r.lists) > 0 {
		names := slices.Sorted(maps.Keys(r.lists))
		if usual := slices.DeleteFunc(slices.Clone(names), func(at string) bool { return !isUsualList(at) }); len(usual) > 0 {
			names = usual
		}
		r.at = slices.MaxFunc(names, func(a, b string) int { return len(r.lists[a]) - len(r.lists[b]) })
	}
	r.records, r.found = r.lists[r.at]
	if value, ok := r.values[r.at]; ok && value == "" {
		r.found = true // A page past the end may have null for its records.
	}
}

// hasOtherLists reports whether a list that is not empty stands beside the records.
func (r *reply) hasOtherLists() bool {
	for at, items := range r.lists {
		if at != r.at && len(items) > 0 {
			return true
		}
	}
	return false
}

// nameOf returns a pointer's last key in lower case and letters alone, so that total_count is totalCount.
func nameOf(at string) string {
	return strings.Map(func(c rune) rune {
		if c < 'a' || c > 'z' {
			return -1
		}
		return c
	}, strings.ToLower(at[strings.LastIndex(at, "/")+1:]))
}

// find returns where the reply has a value under the first of these names. It looks only around the
// records and in objects that describe the reply, because the data itself may have a total.
func (r *reply) find(names ...string) (at string, found bool) {
	describing := []string{
		"meta", "metadata", "pagination", "paging", "pager", "page", "pageinfo", "links", "info", "resultset", "properties",
	}
	for _, name := range names {
		for pointer := range r.values {
			// A link may be an object, as in next: {href: ...}.
			key := strings.TrimSuffix(strings.TrimSuffix(pointer, "/href"), "/url")
			parent := key[:max(strings.LastIndex(key, "/"), 0)]
			if nameOf(key) != name {
				continue
			}
			isAbout := strings.HasPrefix(r.at, parent+"/") || parent == "/0" || slices.Contains(describing, nameOf(parent))
			isNearest := at == "" || cmp.Or(len(pointer)-len(at), cmp.Compare(pointer, at)) < 0
			if isAbout && isNearest {
				at = pointer
			}
		}
		if at != "" {
			return at, true
		}
	}
	return "", false
}

func (r *reply) text(names ...string) string {
	if at, found := r.find(names...); found {
		return r.values[at]
	}
	return ""
}

// number returns the first of these values that is a whole number, or unknown.
func (r *reply) number(names ...string) int {
	for _, name := range names {
		if n, err := strconv.Atoi(r.text(name)); err == nil && n >= 0 {
			return n
		}
	}
	return unknown
}

// linked returns the address of the next page from a header: a list of links as in RFC 8288, or one address alone.
func (r *reply) linked(name string) string {
	links := strings.Join(r.header.Values(name), ",")
	if !strings.Contains(links, "<") {
		return strings.TrimSpace(links)
	}
	isNext := regexp.MustCompile(`(?i);\s*rel\s*=\s*("([^"]*\s)?next(\s[^"]*)?"|next\s*(;|,|$))`)
	for _, link := range regexp.MustCompile(`<([^>]*)>([^<]*)`).FindAllStringSubmatch(links, -1) {
		if isNext.MatchString(link[2]) {
			return link[1]
		}
	}
	return ""
}

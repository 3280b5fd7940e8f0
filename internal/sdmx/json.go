package sdmx

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/etl/etl/internal/sdmx/scan"
)

// jsonInput refuses a token that would make its decoder buffer without end.
type jsonInput struct {
	r    io.Reader
	d    *jsontext.Decoder
	read int64
}

func (in *jsonInput) Read(p []byte) (int, error) {
	if in.read-in.d.InputOffset() > scan.MaxToken {
		return 0, fmt.Errorf("one JSON value is longer than the limit of %d MB", scan.MaxToken>>20)
	}
	n, err := in.r.Read(p[:min(len(p), 1<<20)])
	in.read += int64(n)
	return n, err
}

func newJSON(r io.Reader) *jsontext.Decoder {
	in := &jsonInput{r: r}
	// Looking for duplicate names would hold every series key in memory.
	in.d = jsontext.NewDecoder(in, jsontext.AllowDuplicateNames(true))
	return in.d
}

func jsonError(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return scan.ErrCutOff
	}
	return err
}

// eachIn calls read until an object or array ends. A null counts as an empty one.
func eachIn(d *jsontext.Decoder, opening, closing jsontext.Kind, read func() error) error {
	token, err := d.ReadToken()
	if err != nil || token.Kind() == 'n' {
		return err
	}
	if token.Kind() != opening {
		return fmt.Errorf("at %.200s: expected %v and found %v", d.StackPointer(), opening, token.Kind())
	}
	for d.PeekKind() != closing {
		if err := read(); err != nil {
			return err
		}
	}
	_, err = d.ReadToken()
	return err
}

// eachElement calls read for each element of an array; read must consume it.
func eachElement(d *jsontext.Decoder, read func() error) error { return eachIn(d, '[', ']', read) }

// eachMember calls read with each name of an object; read must consume the value.
// The name is valid until then, and its escapes are left as they are.
func eachMember(d *jsontext.Decoder, read func(name []byte) error) error {
	return eachIn(d, '{', '}', func() error {
		name, err := d.ReadValue()
		if err != nil {
			return err
		}
		return read(name[1 : len(name)-1])
	})
}

// jsonRoot is what surrounds the content of a message.
type jsonRoot struct {
	schema string
	sent   *Error
}

// walk calls read with each member of the root and of its data, except those that it knows itself.
// If the message lists errors, walk ends with them.
func (root *jsonRoot) walk(d *jsontext.Decoder, read func(name string) error) error {
	err := eachMember(d, func(name []byte) error {
		switch name := string(name); name {
		case "data":
			if d.PeekKind() != '{' {
				return d.SkipValue()
			}
			return eachMember(d, func(name []byte) error { return read(string(name)) })
		case "meta":
			var meta struct {
				Schema string `json:"schema"`
			}
			if d.PeekKind() != '{' {
				return d.SkipValue()
			}
			err := json.UnmarshalDecode(d, &meta)
			root.schema = cmp.Or(root.schema, meta.Schema)
			return err
		case "$schema":
			return json.UnmarshalDecode(d, &root.schema)
		case "errors", "error":
			if d.PeekKind() == '[' {
				return eachElement(d, func() error { return root.readError(d) })
			}
			return root.readError(d)
		default:
			return read(name)
		}
	})
	if err != nil {
		return jsonError(err)
	}
	if _, err := d.ReadToken(); !errors.Is(err, io.EOF) {
		return cmp.Or(jsonError(err), errors.New("more follows the end of the JSON document; keep one message to a file"))
	}
	if root.sent != nil {
		return root.sent
	}
	return nil
}

func (root *jsonRoot) readError(d *jsontext.Decoder) error {
	var e struct {
		Code, Title, Titles, Detail, Details, Message, Label looseText
	}
	var err error
	switch d.PeekKind() {
	case '{':
		err = json.UnmarshalDecode(d, &e, json.MatchCaseInsensitiveNames(true))
	case '"':
		err = json.UnmarshalDecode(d, &e.Title)
	default:
		return d.SkipValue()
	}
	if code := e.Code.String(); len(code) == 3 && code[0] == '2' && code != "204" { // SDMX-JSON 2 lists successes here too
		return err
	}
	if root.sent == nil {
		root.sent = &Error{Kind: ErrorMessage, Format: "sdmx-json-error"}
	}
	title, detail := cmp.Or(e.Title.String(), e.Titles.String()), cmp.Or(e.Detail.String(), e.Details.String())
	root.sent.add(e.Code.String(), title, detail, e.Message.String(), e.Label.String())
	return err
}

// version returns what the message says of itself, or else otherwise.
func (root *jsonRoot) version(otherwise string) string {
	for _, version := range [...]string{"2.1", "2.0", "1.0"} {
		if strings.Contains(root.schema, "/"+version) {
			return version
		}
	}
	return otherwise
}

var errKnown = errors.New("the kind is known")

func sniffJSON(r io.Reader) (kind Kind, err error) {
	var root jsonRoot
	d := newJSON(r)
	err = root.walk(d, func(name string) error {
		switch {
		case name == "dataSets" || name == "structure" || name == "structures":
			kind = Data
		case new(Structure).jsonAdder(name) != nil:
			kind = Structures
		default:
			return d.SkipValue()
		}
		return errKnown
	})
	switch {
	case errors.Is(err, errKnown):
		return kind, nil
	case err != nil:
		return "", err
	case strings.Contains(root.schema, "sdmx-json-structure"):
		return Structures, nil
	}
	return "", fmt.Errorf("%w: the JSON has no dataSets and no structures", ErrNotSDMX)
}

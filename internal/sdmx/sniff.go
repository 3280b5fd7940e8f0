package sdmx

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/etl/etl/internal/platform/download"
	"github.com/etl/etl/internal/platform/textfile"
	"github.com/etl/etl/internal/sdmx/obs"
	"github.com/etl/etl/internal/sdmx/scan"
)

// Kind is what a message holds.
type Kind string

// The kinds of message.
const (
	Data       Kind = "data"
	Structures Kind = "structure"
)

// Sniff reads only as much as tells what a message is. It returns an [*Error]
// for what a provider sends in place of one, and [ErrNotSDMX] for other files.
// A footer that follows data, or a cut-off end, is found only by [Read].
func Sniff(ctx context.Context, src Source) (kind Kind, err error) {
	err = src.open(ctx, func(c contents) error {
		kind = Structures
		if c.data != nil {
			kind = Data
		}
		return nil
	})
	return kind, err
}

type syntax int

const (
	syntaxXML syntax = iota
	syntaxJSON
	syntaxCSV
)

// start opens a document as UTF-8 text, and tells its syntax.
func (doc document) start() (*bufio.Reader, syntax, error) {
	r, err := doc.open()
	if err != nil {
		return nil, 0, err
	}
	head, err := r.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, 0, err
	}
	head = bytes.TrimSpace(textfile.Preview(head))
	isShort := err != nil && len(head) < 2000
	switch {
	case len(head) == 0 && err != nil:
		return nil, 0, &Error{Kind: EmptyBody, Format: "empty"}
	case bytes.HasPrefix(head, []byte("<\x00")):
		return nil, 0, &textfile.Error{Line: 1, Encoding: "UTF-8", HasZeros: true}
	case len(head) == 0 || head[0] == '<':
		if download.IsHTML(head) {
			e := &Error{Kind: HTMLPage, Format: "html"}
			return nil, 0, e.saying("", download.Quote(head))
		}
		label, err := declaredEncoding(head)
		return doc.asText(r, label), syntaxXML, err
	case head[0] == '{':
		return bufio.NewReader(textfile.NewReader(r, "")), syntaxJSON, nil
	case csvSeparator(head) != 0:
		return doc.asText(r, ""), syntaxCSV, nil
	case isShort && utf8.Valid(head) && head[0] != '[' && !bytes.ContainsAny(head, "\x00\n"): // one line of text
		e := &Error{Kind: PlainText, Format: "text"}
		return nil, 0, e.saying("", string(head))
	}
	return nil, 0, fmt.Errorf("%w: it is no XML, no JSON object and no CSV with a DATAFLOW, STRUCTURE or OBS_VALUE column, "+
		"but starts %.60q", ErrNotSDMX, head)
}

// asText leaves XML and CSV unchecked, and their readers check the values that they
// keep. Stored messages have bad bytes in comments and other unused parts, and must open.
func (doc document) asText(r *bufio.Reader, label string) *bufio.Reader {
	if doc.stored {
		return bufio.NewReaderSize(textfile.Unchecked(r, label), headBytes)
	}
	return bufio.NewReaderSize(textfile.KeepingBadBytes(r, label), headBytes)
}

// locate gives an error about bad text the line of the document's first bad byte.
func (doc document) locate(err error) error {
	if !errors.Is(err, obs.ErrEncoding) {
		return err
	}
	r, openErr := doc.open()
	if openErr != nil {
		return openErr
	}
	// The first reading has reported any failure of these two.
	head, _ := r.Peek(headBytes)
	label, _ := declaredEncoding(bytes.TrimSpace(head))
	_, located := io.Copy(io.Discard, textfile.NewReader(r, label))
	return cmp.Or(located, err)
}

// declaredEncoding returns the label in an XML declaration, or "" for UTF-8.
func declaredEncoding(head []byte) (string, error) {
	declaration, _, _ := bytes.Cut(head, []byte{'>'})
	_, rest, _ := bytes.Cut(declaration, []byte("encoding"))
	words := strings.FieldsFunc(strings.ToLower(string(rest)), func(c rune) bool { return strings.ContainsRune("=\"' \t\r\n", c) })
	switch {
	case !bytes.HasPrefix(head, []byte("<?xml")) || len(words) == 0:
		return "", nil
	case strings.HasPrefix(words[0], "utf"):
		return "", nil // Real UTF-16 has a byte order mark, and some programs declare it for UTF-8.
	case !textfile.Known(words[0]):
		return "", fmt.Errorf("the encoding %.40q is unknown; save the file as UTF-8", words[0])
	}
	return words[0], nil
}

func sniff(doc document) (Kind, error) {
	r, syntax, err := doc.start()
	switch {
	case err != nil:
		return "", err
	case syntax == syntaxCSV:
		return Data, nil
	case syntax == syntaxJSON:
		return sniffJSON(r)
	}
	root, err := enterXML(r, doc.stored)
	if err != nil || root.kind == Structures {
		return Structures, err
	}
	for x := root.x; x.Child(); {
		switch string(x.Name) {
		case "Header":
			x.Skip()
		case "Footer":
			return "", messagesError(Footer, root.version, readNode(x))
		default:
			if x.Child() {
				return Data, nil
			}
		}
	}
	return Data, root.x.Err()
}

// xmlRoot is a message whose root element has been entered.
type xmlRoot struct {
	x       *scan.XML
	name    string
	kind    Kind
	version string
	depth   int // of SOAP elements around it
}

func enterXML(r io.Reader, stored bool) (*xmlRoot, error) {
	root := &xmlRoot{x: scan.NewXML(r)}
	root.x.RefusesHalfCharacters = !stored
	for x := root.x; x.Child(); {
		root.name = string(x.Name)
		for _, a := range x.Attrs {
			for _, version := range [...]string{"2.0", "2.1", "3.0", "3.1"} {
				if bytes.Contains(a.Value, []byte("/v"+strings.Replace(version, ".", "_", 1)+"/message")) {
					root.version = version
				}
			}
		}
		kind, usualVersion := Data, "2.1"
		switch root.name {
		case "Header":
			x.Skip()
			continue
		case "Structure", "RegistryInterface":
			kind = Structures
		case "CompactData", "MessageGroup", "CrossSectionalData", "UtilityData":
			usualVersion = "2.0"
		case "GenericData", "GenericTimeSeriesData", "StructureSpecificData", "StructureSpecificTimeSeriesData", "Error":
		case "Fault", "syncResponse", "asyncResponse":
			if sent := soapError(readNode(x)); x.Err() != nil {
				return nil, x.Err()
			} else if sent != nil {
				return nil, sent
			}
			return nil, fmt.Errorf("%w: <%s> names no job", ErrNotSDMX, root.name)
		default:
			if root.name != "Envelope" && root.depth == 0 {
				return nil, fmt.Errorf("%w: its root element is <%.60s>", ErrNotSDMX, root.name)
			}
			root.depth++
			continue
		}
		root.kind = kind
		root.version = cmp.Or(root.version, usualVersion)
		if root.name == "Error" {
			return nil, messagesError(ErrorMessage, root.version, readNode(x))
		}
		return root, nil
	}
	if err := root.x.Err(); err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("%w: the XML holds none", ErrNotSDMX)
}

// end checks what follows the root element, once that has been left.
func (root *xmlRoot) end() error {
	for range root.depth {
		root.x.Skip()
	}
	return root.x.End()
}

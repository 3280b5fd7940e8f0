package sdmx

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zip"

	"github.com/etl/etl/internal/platform/download"
	"github.com/etl/etl/internal/platform/files"
	"github.com/etl/etl/internal/platform/textfile"
	"github.com/etl/etl/internal/platform/unpack"
	"github.com/etl/etl/internal/sdmx/scan"
)

const (
	maxLayers  = 3
	maxMembers = 1000
	headBytes  = 64 << 10
)

// Source is a message that can be read more than once: plain, gzipped, zipped
// or a snapshot. Only its content tells which.
type Source struct {
	Name   string // what errors call it
	path   string
	data   []byte
	stream io.Reader
	stored bool
}

// Stored marks a message that was accepted before, and so must open. An earlier release may have taken
// 1.234 in a file with semicolons for a decimal, or put U+FFFD for a bad byte. It is read in the same way.
func (s Source) Stored() Source {
	s.stored = true
	return s
}

// File is the message in a file.
func File(path string) Source { return Source{Name: path, path: path} }

// Bytes is a message in memory.
func Bytes(name string, data []byte) Source { return Source{Name: name, data: data} }

// Stream is a message that can be read only once, and so serves one call.
func Stream(name string, r io.Reader) Source { return Source{Name: name, stream: r} }

// file opens s, copying a stream or pipe to a temporary file that has no name.
func (s Source) file(ctx context.Context) (*os.File, error) {
	if s.stream == nil {
		file, err := os.Open(s.path)
		if info, _ := file.Stat(); err != nil || info != nil && info.Mode().IsRegular() {
			return file, err
		}
		defer file.Close()
		if info, err := file.Stat(); err == nil && info.IsDir() {
			return nil, fmt.Errorf("%s is a folder; name one message in it", s.Name)
		}
		s.stream = file
	}
	file, err := os.CreateTemp("", "etl-sdmx-")
	if err != nil {
		return nil, err
	}
	if err = os.Remove(file.Name()); err == nil {
		s.stream = files.StoppablePipe(ctx, s.stream)
		err = s.copyStream(file, download.DefaultMaxStream)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

func (s Source) copyStream(to io.Writer, limit int64) error {
	n, err := io.Copy(to, io.LimitReader(s.stream, limit+1))
	if n > limit {
		return fmt.Errorf("%s: more than the limit of %d GB for a pipe; save it as a file first", s.Name, limit/1e9)
	}
	return err
}

// document is one message of a Source.
type document struct {
	open   func() (*bufio.Reader, error) // from its start, unpacked
	stored bool
}

// open calls use with what s holds, and names s in any error.
func (s Source) open(ctx context.Context, use func(contents) error) error {
	u := &unpacker{ctx: ctx, from: bytes.NewReader(s.data), stored: s.stored}
	size := int64(len(s.data))
	if s.path != "" || s.stream != nil {
		file, err := s.file(ctx)
		if err != nil {
			return err
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil {
			return err
		}
		u.from, size = file, info.Size()
	}
	c, err := u.contents(size)
	if err == nil {
		err = use(c)
	}
	if bad, ok := errors.AsType[*textfile.Error](err); ok {
		return fmt.Errorf("%s: %w; save it as UTF-8, or ask the provider for another format", s.Name, bad)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", s.Name, err)
	}
	return nil
}

// member is a message, with its name if it lies in a zip.
type member struct {
	name string
	doc  document
	part bool // one of several that make up the data
}

// unpacker counts the bytes that are read from a source, to compare with those that come out.
type unpacker struct {
	ctx    context.Context
	from   io.ReaderAt
	read   atomic.Int64
	files  int // how many messages share the limit
	stored bool
}

func (u *unpacker) ReadAt(p []byte, offset int64) (int, error) {
	if err := u.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := u.from.ReadAt(p, offset)
	u.read.Add(int64(n))
	return n, err
}

const (
	zipMagic  = "PK\x03\x04"
	gzipMagic = "\x1f\x8b"
)

func startsWith(r io.ReaderAt, magic string) bool {
	head := make([]byte, len(magic))
	n, _ := r.ReadAt(head, 0)
	return string(head[:n]) == magic
}

func (u *unpacker) members(name string, r *io.SectionReader, depth int) ([]member, error) {
	if depth == maxLayers || !startsWith(r, zipMagic) {
		return []member{{name: name, doc: u.document(func() (io.Reader, error) { return io.NewSectionReader(r, 0, r.Size()), nil })}}, nil
	}
	archive, err := zip.NewReader(r, r.Size())
	if err != nil {
		return nil, fmt.Errorf("the zip is damaged or cut off; download it again: %w", err)
	}
	if err := checkVersion(archive.Comment); err != nil {
		return nil, err
	}
	var members []member
	for _, f := range archive.File {
		if strings.HasSuffix(f.Name, "/") || strings.HasPrefix(path.Base(f.Name), ".") {
			continue
		}
		if len(members) >= maxMembers {
			return nil, fmt.Errorf("the zip has more files than the limit of %d", maxMembers)
		}
		if offset, err := f.DataOffset(); err == nil && f.Method == zip.Store {
			if inner := io.NewSectionReader(r, offset, int64(f.CompressedSize64)); startsWith(inner, zipMagic) {
				nested, err := u.members(f.Name, inner, depth+1)
				if err != nil {
					return nil, err
				}
				members = append(members, nested...)
				continue
			}
		}
		members = append(members, member{name: f.Name, doc: u.document(func() (io.Reader, error) { return f.Open() })})
	}
	for i := range members {
		members[i].part = members[i].part || archive.Comment == partsMark+partsVersion
	}
	return members, nil
}

func (u *unpacker) document(open func() (io.Reader, error)) document {
	unpacked := func() (*bufio.Reader, error) {
		start := u.read.Load()
		r, err := open()
		for layer := 0; err == nil; layer++ {
			buffered := bufio.NewReaderSize(&bounded{r: r, u: u, start: start}, headBytes)
			head, peekErr := buffered.Peek(4)
			switch {
			case peekErr != nil && !errors.Is(peekErr, io.EOF):
				return nil, peekErr
			case bytes.HasPrefix(head, []byte(gzipMagic)) && layer < maxLayers:
				r, err = gzip.NewReader(buffered)
			case bytes.HasPrefix(head, []byte(gzipMagic)), string(head) == zipMagic:
				return nil, errors.New("the message is packed inside another archive; unpack it first")
			default:
				return buffered, nil
			}
		}
		return nil, fmt.Errorf("the archive is damaged or cut off; download it again: %w", err)
	}
	return document{unpacked, u.stored}
}

// bounded refuses a stream that grows out of all proportion to its source.
type bounded struct {
	r          io.Reader
	u          *unpacker
	start, out int64
}

func (b *bounded) Read(p []byte) (int, error) {
	n, err := b.r.Read(p)
	b.out += int64(n)
	if err := unpack.Check(b.u.read.Load()-b.start, b.out, b.u.files); err != nil {
		return 0, fmt.Errorf("%w; unpack it first if you trust it", err)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = scan.ErrCutOff
	}
	return n, err
}

// contents is the data and the structures of a source, either of which may be missing.
type contents struct {
	data       []document // several only for a reply that came in parts
	structures []document
}

// contents tells the messages of a zip apart. Other members, such as a read-me file, are passed over.
func (u *unpacker) contents(size int64) (c contents, err error) {
	members, err := u.members("", io.NewSectionReader(u, 0, size), 0)
	if err != nil {
		return c, err
	}
	u.files = len(members)
	var data []member
	var other error
	for _, m := range members {
		kind, err := sniff(m.doc)
		var sent *Error
		switch {
		case err == nil && kind == Data:
			data = append(data, m)
		case err == nil:
			c.structures = append(c.structures, m.doc)
		case errors.Is(err, ErrNotSDMX), errors.As(err, &sent) && !sent.IsMessage():
			if m.part || m.name == dataMember || m.name == structureMember {
				return c, err
			}
			other = cmp.Or(other, err)
		default:
			return c, err
		}
	}
	if len(data) == 0 && len(c.structures) == 0 {
		return c, cmp.Or(other, errors.New("the zip is empty"))
	}
	if len(data) == 0 || data[0].part {
		for _, m := range data {
			c.data = append(c.data, m.doc)
		}
		return c, nil
	}
	// Statistics Canada's zips hold 123_1.xml, 123_2.xml..., of which the last is current.
	edition := func(m member) (stem string, n int) {
		stem, rest, _ := strings.Cut(strings.TrimSuffix(m.name, ".xml"), "_")
		n, _ = strconv.Atoi(rest)
		return stem, n
	}
	newest := slices.MaxFunc(data, func(a, b member) int {
		_, x := edition(a)
		_, y := edition(b)
		return x - y
	})
	for _, m := range data {
		stem, n := edition(m)
		isStructure := func(m member) bool { return m.name == stem+"_Structure.xml" }
		if len(data) > 1 && (n == 0 || !strings.HasPrefix(newest.name, stem+"_") || !slices.ContainsFunc(members, isStructure)) {
			return c, fmt.Errorf("the zip holds %d data messages, such as %q and %q; unpack it and read one", len(data), data[0].name, data[1].name)
		}
	}
	c.data = []document{newest.doc}
	return c, nil
}

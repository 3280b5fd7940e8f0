package download

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/klauspost/compress/gzip"

	"github.com/etl/etl/internal/platform/unpack"
)

// minRate is in bytes a second. A slower download is given up, as it could run for days within the size limit.
const minRate = 1000

// body is an answer's content, without its transfer compression and within limits.
type body struct {
	content      io.Reader
	wire         *counter
	size         int64 // as announced, or -1
	read, limit  int64
	trickleAfter time.Duration
	start        time.Time
	progress     func()
}

type counter struct {
	io.Reader
	n int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.n += int64(n)
	return n, err
}

func isGzipped(answer *http.Response) bool {
	return strings.EqualFold(answer.Header.Get("Content-Encoding"), "gzip")
}

// openBody undoes the transfer compression itself. Go's transport could, but it would
// hide the compressed size, which is needed to refuse a body that unpacks without end.
func (c *Client) openBody(answer *http.Response) (b *body, err error) {
	wire := &counter{Reader: answer.Body}
	b = &body{content: wire, wire: wire, size: answer.ContentLength, trickleAfter: 2 * c.Stall, start: time.Now(), progress: func() {}}
	if isGzipped(answer) && b.size != 0 {
		if b.content, err = gzip.NewReader(wire); err != nil {
			return nil, fmt.Errorf("the download is cut off, or is not the gzip that it claims to be: %w", err)
		}
		b.size = -1
	}
	b.limit = cmp.Or(c.MaxBytes, DefaultMaxBytes)
	if answer.ContentLength < 0 {
		b.limit = cmp.Or(c.MaxBytes, DefaultMaxStream)
	}
	if b.size > b.limit {
		return nil, b.tooLarge()
	}
	return b, nil
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.content.Read(p)
	b.read += int64(n)
	b.progress()
	outOfProportion := unpack.Check(b.wire.n, b.read, 1)
	spent := time.Since(b.start)
	tooSlow := spent > b.trickleAfter && b.read < int64(minRate*(spent-b.trickleAfter).Seconds())
	switch {
	case b.read > b.limit:
		return 0, b.tooLarge()
	case outOfProportion != nil:
		return 0, permanent{fmt.Errorf("%w; if you trust it, download it with a script", outOfProportion)}
	case err == nil && tooSlow:
		return 0, permanent{fmt.Errorf("only %s came in %s, and at that rate it may never end; "+
			"try again later, or raise download.stall_timeout in etl.yml",
			humanize.Bytes(uint64(b.read)), spent.Round(time.Second))}
	case err != nil && err != io.EOF:
		return n, fmt.Errorf("the download was cut off after %s: %w", humanize.Bytes(uint64(b.read)), err)
	}
	return n, err
}

func (b *body) tooLarge() error {
	limit := humanize.Bytes(uint64(b.limit))
	return permanent{fmt.Errorf("larger than the limit of %s; ask for less, or raise download.max_size in etl.yml", limit)}
}

// save writes the body to a file, and calls progress as it arrives.
func (b *body) save(path string, progress func()) (int64, error) {
	f, err := os.Create(path)
	if err != nil {
		return 0, err
	}
	b.progress = progress
	// The wrapper hides the file's ReadFrom, which would use a smaller buffer.
	size, err := io.CopyBuffer(struct{ io.Writer }{f}, b, make([]byte, 128<<10))
	return size, cmp.Or(err, f.Close())
}

package history

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/etl/etl/internal/platform/safename"
)

const fileTime = "2006-01-02T150405-0700"

// Log carries a fetch's three messages, and the details between them. It is a
// download.Observer, so that retries and queues count as details.
type Log struct {
	Out     io.Writer
	Verbose bool // Out gets the details too

	mu   sync.Mutex
	file *os.File
}

// Note logs a detail.
func (l *Log) Note(message string) { l.detail("%s", message) }

// Progress does nothing.
func (*Log) Progress(string, int64, int64) {}

// Done does nothing.
func (*Log) Done(string) {}

func (l *Log) info(format string, args ...any)   { l.print("INFO", true, format, args...) }
func (l *Log) detail(format string, args ...any) { l.print("DEBUG", l.Verbose, format, args...) }

func (l *Log) print(level string, shown bool, format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	message := strings.Map(func(r rune) rune { return max(r, ' ') }, fmt.Sprintf(format, args...))
	if shown {
		fmt.Fprintln(l.Out, message)
	}
	if l.file != nil {
		fmt.Fprintf(l.file, "%s %s etl: %s\n", time.Now().UTC().Format("2006-01-02 15:04:05,000"), level, message)
	}
}

// save copies everything from now on to a new file under dir/logs.
func (l *Log) save(dir, agency, dataflow string) (err error) {
	if err := os.MkdirAll(filepath.Join(dir, "logs"), 0o777); err != nil {
		return err
	}
	name := strings.ToLower(safename.Of(cmp.Or(agency, "_"))+"__"+safename.Of(dataflow)) + "__" + now().Format(fileTime)
	l.file, err = createNew(filepath.Join(dir, "logs", name), ".log")
	return err
}

// close ends the file, with the error that ended the run, which the caller prints.
func (l *Log) close(failure error) {
	if failure != nil {
		l.print("ERROR", false, "%v", failure)
	}
	if l.file != nil {
		l.file.Close()
	}
}

// createNew numbers the name where a run in the same second has taken it.
func createNew(stem, extension string) (*os.File, error) {
	for n, path := 2, stem+extension; ; n, path = n+1, fmt.Sprintf("%s_%d%s", stem, n, extension) {
		if file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); !errors.Is(err, fs.ErrExist) {
			return file, err
		}
	}
}

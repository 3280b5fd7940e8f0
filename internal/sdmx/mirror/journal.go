package mirror

import (
	"os"
	"strings"
	"time"
)

// journalLife is how long an interrupted run can be resumed. After that, every flow is checked again.
const journalLife = 24 * time.Hour

// journal lists the flows that an unfinished run has checked. Without it, a
// provider that has no update signal would be downloaded from the start.
type journal struct {
	file *os.File
	done map[string]bool
}

// openJournal continues the journal at path if a recent run with the same heading left it.
func openJournal(path, heading string) (j *journal, err error) {
	j = &journal{done: map[string]bool{}}
	text, _ := os.ReadFile(path) // without it, the flows are checked again
	info, err := os.Stat(path)
	lines, same := strings.CutPrefix(string(text), heading+"\n")
	if same && err == nil && time.Since(info.ModTime()) < journalLife {
		for line := range strings.Lines(lines) {
			j.done[line] = true
		}
	} else if err := os.WriteFile(path, []byte(heading+"\n"), 0o666); err != nil {
		return nil, err
	}
	j.file, err = os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	return j, err
}

func (j *journal) has(folder string) bool { return j.done[folder+"\n"] }

func (j *journal) add(folder string) error {
	_, err := j.file.WriteString(folder + "\n")
	return err
}

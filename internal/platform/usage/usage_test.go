package usage

import (
	"errors"
	"fmt"
	"io/fs"
	"testing"
)

func TestMarkSurvivesWrappingAndKeepsTheCause(t *testing.T) {
	for _, marked := range []error{Mark(fs.ErrNotExist), Errorf("%w", fs.ErrNotExist)} {
		err := errors.Join(errors.New("other"), fmt.Errorf("reading: %w", marked))
		if !Is(err) || !errors.Is(err, fs.ErrNotExist) || marked.Error() != fs.ErrNotExist.Error() {
			t.Errorf("%v lost its mark, cause or text", err)
		}
	}
}

func TestOtherErrorsAreNoMistakes(t *testing.T) {
	if Mark(nil) != nil || Is(nil) || Is(fs.ErrNotExist) {
		t.Error("an unmarked error counts as a usage error")
	}
}

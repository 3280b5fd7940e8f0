package update

import (
	"bytes"
	"cmp"
	"errors"
	"strings"

	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/store"
)

// edit is a change that this checkout made to a descriptor.
type edit struct {
	base, ours *snapshot.Descriptor // base is nil for a new file
	// pushed is the checkout's last push, if any. Its pin may be replaced even
	// where the checkout has since been reset to base; its text too, if verbatim.
	pushed   *snapshot.Descriptor
	verbatim bool
}

// onto makes the edit to theirs, which is nil if the remote has no such file.
// A descriptor has two parts, its pin with the dates that a pull writes and all the rest,
// and each is taken from the side that changed it.
func (e edit) onto(theirs *snapshot.Descriptor) (*snapshot.Descriptor, error) {
	switch {
	case identical(e.ours, e.base):
		return theirs, nil
	case identical(theirs, e.base):
		return e.ours, nil
	case theirs == nil:
		return nil, errDeleted
	}
	pin, text := theirs, theirs
	switch {
	case samePin(e.ours, e.base) || samePin(e.ours, theirs):
	case samePin(theirs, e.base) || samePin(theirs, e.pushed):
		pin = e.ours
	case !sameSource(theirs, e.ours) && !sameText(theirs, e.base):
		return nil, errOtherSource
	case !sameData(pinOf(theirs), pinOf(e.ours)):
		return nil, errors.New("someone pinned other data (md5 " + pinOf(theirs).MD5 + ")")
	}
	switch {
	case sameText(e.ours, theirs):
		return pin, nil
	case sameText(e.ours, e.base):
	case e.textIsUnedited(theirs):
		text = e.ours
	default:
		return nil, errBothEdited
	}
	switch {
	case pin == text || samePin(pin, text):
		return text, nil
	case sameSource(pin, text):
		return withPinOf(text, pin)
	case text == theirs:
		return nil, errOtherSource
	}
	return nil, errors.New("someone pinned other data, from the source that this checkout has since edited")
}

// textOnto is onto for the text alone: the pin is theirs, whatever ours is.
func (e edit) textOnto(theirs *snapshot.Descriptor) (*snapshot.Descriptor, error) {
	switch {
	case theirs == nil && e.base == nil:
		return e.ours, nil
	case theirs == nil:
		return nil, errDeleted
	case sameText(e.ours, theirs):
		return theirs, nil
	case e.textIsUnedited(theirs):
		return withPinOf(e.ours, theirs)
	case !sameSource(e.ours, theirs):
		return nil, errOtherSource
	case sameText(e.ours, e.base):
		return theirs, nil
	}
	return nil, errBothEdited
}

// textIsUnedited reports whether nobody else has edited the text of theirs.
func (e edit) textIsUnedited(theirs *snapshot.Descriptor) bool {
	return sameText(theirs, e.base) || (e.verbatim && sameText(theirs, e.pushed))
}

var (
	errDeleted     = errors.New("someone deleted it")
	errOtherSource = errors.New("someone changed its source")
	errBothEdited  = errors.New("someone edited its text, which this checkout edited too")
)

func withPinOf(text, pin *snapshot.Descriptor) (*snapshot.Descriptor, error) {
	switch {
	case sameText(text, pin):
		return pin, nil
	case pin.Pin() == nil:
		return text.WithoutPin()
	}
	merged, err := text.WithPin(*pin.Pin(), pin.Meta.Origin.DateAccessed)
	if err != nil || samePull(text, pin) {
		return merged, err
	}
	return merged.WithPublished(pin.Meta.Origin.DatePublished)
}

// markedPrivate returns d with is_public: false, or as it is if it is nil or has no place for that.
func markedPrivate(d *snapshot.Descriptor) *snapshot.Descriptor {
	if d == nil {
		return nil
	}
	marked, _ := d.AsPrivate()
	return cmp.Or(marked, d)
}

func identical(a, b *snapshot.Descriptor) bool {
	return a == b || a != nil && b != nil && bytes.Equal(a.Text, b.Text)
}

// pinOf is zero for an unpinned descriptor, and leaves out the keys that etl ignores.
func pinOf(d *snapshot.Descriptor) (pin snapshot.Pin) {
	if d.Pin() != nil {
		pin = *d.Pin()
		pin.Path, pin.Hash = "", ""
	}
	return pin
}

func samePin(a, b *snapshot.Descriptor) bool { return a != nil && b != nil && pinOf(a) == pinOf(b) }

// sameData allows for SDMX providers, which never send the same bytes twice.
func sameData(a, b snapshot.Pin) bool {
	return a.Blob == b.Blob || a.ContentHash != "" && a.ContentHash == b.ContentHash
}

// sameSource covers privacy too, which decides the store.
func sameSource(a, b *snapshot.Descriptor) bool {
	return a.SourceHash() == b.SourceHash() && a.URI == b.URI
}

// samePull reports whether no pull lies between a and b, so that only a person can have changed date_published.
func samePull(a, b *snapshot.Descriptor) bool {
	return samePin(a, b) && a.Meta.Origin.DateAccessed == b.Meta.Origin.DateAccessed
}

func sameText(a, b *snapshot.Descriptor) bool {
	if a == nil || b == nil {
		return false
	}
	if redated, err := a.WithPublished(b.Meta.Origin.DatePublished); err == nil && !samePull(a, b) {
		a = redated
	}
	return apartFromPin(a) == apartFromPin(b)
}

func apartFromPin(d *snapshot.Descriptor) string {
	if blank, err := d.WithPin(snapshot.Pin{Blob: store.Sum(nil)}, "2000-01-01"); err == nil {
		d = blank
	}
	return strings.TrimSpace(string(d.Text))
}

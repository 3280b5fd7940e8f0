package update

import (
	"bytes"
	"io/fs"
)

// overlay is sources in which some files have another text.
type overlay struct {
	sources fs.FS
	texts   map[string][]byte
}

func (o overlay) Open(name string) (fs.File, error) {
	text, replaced := o.texts[name]
	if !replaced {
		return o.sources.Open(name)
	}
	info, err := fs.Stat(o.sources, name)
	if err != nil {
		return nil, err
	}
	return overlaid{info, bytes.NewReader(text)}, nil
}

// overlaid is an fs.File and its own fs.FileInfo.
type overlaid struct {
	fs.FileInfo
	*bytes.Reader
}

func (f overlaid) Stat() (fs.FileInfo, error) { return f, nil }
func (f overlaid) Close() error               { return nil }
func (f overlaid) Size() int64                { return f.Reader.Size() }

// Sys hides the file on disk, whose remembered hash is not this text's.
func (f overlaid) Sys() any { return nil }

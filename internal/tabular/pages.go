package tabular

import (
	"archive/zip"
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"strings"

	"github.com/etl/etl/internal/model/readopts"
)

// The comment of a zip that holds the pages of an API.
const (
	pagesMark    = "etl pages "
	pagesVersion = "1"
)

// WritePages zips an API's replies, which Open then reads as one table whatever the file is named.
// They are not compressed, so that the same pages give the same bytes in every release.
func WritePages(w io.Writer, ext string, files []string) error {
	archive := zip.NewWriter(w)
	for i, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		const firstDay = 1<<5 | 1 // 1980-01-01, the earliest that a zip can hold
		member, err := archive.CreateRaw(&zip.FileHeader{
			Name: fmt.Sprintf("%05d.%s", i+1, ext), Method: zip.Store, ModifiedDate: firstDay, CreatorVersion: 20, ReaderVersion: 20,
			CRC32: crc32.ChecksumIEEE(content), CompressedSize64: uint64(len(content)), UncompressedSize64: uint64(len(content)),
		})
		if err != nil {
			return err
		}
		if _, err := member.Write(content); err != nil {
			return err
		}
	}
	return cmp.Or(archive.SetComment(pagesMark+pagesVersion), archive.Close())
}

// pages unpacks what WritePages wrote. It returns no parts for any other file.
func (o *opener) pages(ctx context.Context, name string, l readopts.Layout) (parts []part, err error) {
	if head, _ := readHead(o.Path, 4); head != "PK\x03\x04" {
		return nil, nil
	}
	archive, err := zip.OpenReader(o.Path)
	if err != nil {
		return nil, nil // The file's own reader says what is wrong with it.
	}
	defer archive.Close()
	version, isPages := strings.CutPrefix(archive.Comment, pagesMark)
	if !isPages {
		return nil, nil
	}
	if version != pagesVersion {
		return nil, fmt.Errorf("%s: its pages are stored in version %s, which is newer than this etl reads; upgrade etl",
			o.Label, excerpt(version))
	}
	for i, f := range archive.File {
		p := part{label: fmt.Sprintf("%s, page %d", o.Label, i+1), isPage: true}
		if p.path, err = o.extract(ctx, f, p.label); err != nil {
			return nil, err
		}
		if p, err = o.identify(ctx, p, name, l); err != nil {
			return nil, err
		}
		parts = append(parts, p)
	}
	return parts, nil
}

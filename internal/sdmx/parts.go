package sdmx

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/klauspost/compress/zip"

	"github.com/etl/etl/internal/sdmx/obs"
)

const (
	// The comment of a zip of parts is partsMark and partsVersion.
	partsMark    = "etl SDMX parts "
	partsVersion = "1"

	// MaxParts is the most replies that one query may be split into. It leaves a snapshot room for its structure.
	MaxParts = maxMembers - 10
)

// WriteParts zips the replies to a query that was split, byte for byte. [Read] opens the zip as one message.
func WriteParts(path string, replies []string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	archive := zip.NewWriter(file)
	err = archive.SetComment(partsMark + partsVersion)
	for i, reply := range replies {
		err = cmp.Or(err, addResponse(archive, fmt.Sprintf("part-%03d", i+1), reply))
	}
	return errors.Join(err, archive.Close(), file.Close())
}

// IsParts reports whether [WriteParts] wrote a file.
func IsParts(path string) bool {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return false
	}
	defer archive.Close()
	return archive.Comment == partsMark+partsVersion
}

// readParts lists the observations of all parts, sorted. One part's attributes and actions do not reach another.
func readParts(ctx context.Context, parts []document, options Options) (*Message, error) {
	rows := obs.NewBuilder()
	var whole Message
	for i, doc := range parts {
		part, err := appendPart(ctx, rows, doc, options)
		if err != nil {
			rows.Discard()
			return nil, fmt.Errorf("part %d of %d: %w", i+1, len(parts), err)
		}
		whole.Format, whole.Ref = cmp.Or(whole.Format, part.Format), cmp.Or(whole.Ref, part.Ref)
		whole.Schema, whole.Warnings = cmp.Or(whole.Schema, part.Schema), AddWarnings(whole.Warnings, part.Warnings...)
	}
	// A later part may have brought new columns, which need their places.
	r := &reading{message: whole}
	var err error
	if r.message.Table, err = rows.Table(); err != nil {
		return nil, err
	}
	r.arrange()
	listed := r.message.Table
	defer listed.Close()
	// Parts may overlap, and an observation that two of them hold counts once.
	if r.message.Table, _, err = listed.Current(ctx); err != nil {
		return nil, err
	}
	return &r.message, nil
}

// appendPart returns the part without its rows.
func appendPart(ctx context.Context, rows *obs.Builder, doc document, options Options) (*Message, error) {
	part, err := readMessage(ctx, doc, options)
	if err != nil {
		return nil, err
	}
	defer part.Close()
	if !part.HasActions {
		return part, rows.Append(ctx, part.Table)
	}
	current, _, err := part.Current(ctx)
	if err != nil {
		return nil, err
	}
	defer current.Close()
	return part, rows.Append(ctx, current)
}

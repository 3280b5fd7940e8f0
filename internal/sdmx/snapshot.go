package sdmx

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/klauspost/compress/zip"

	"github.com/etl/etl/internal/sdmx/obs"
)

const (
	// The zip's comment is snapshotMark and a version. The second is used only where the data is a zip of parts.
	snapshotMark      = "etl SDMX snapshot "
	snapshotVersion   = "1"
	snapshotWithParts = "2"

	dataMember      = "data"
	structureMember = "structure"
)

// WriteSnapshot zips the two raw responses of a query, byte for byte. The same
// responses give the same zip. [Read] and [ReadStructure] open it like any file.
func WriteSnapshot(w io.Writer, dataPath, structurePath string) error {
	version := snapshotVersion
	if IsParts(dataPath) {
		version = snapshotWithParts
	}
	archive := zip.NewWriter(w)
	return cmp.Or(
		archive.SetComment(snapshotMark+version),
		addResponse(archive, dataMember, dataPath),
		addResponse(archive, structureMember, structurePath),
		archive.Close(),
	)
}

// checkVersion refuses a zip that a later release wrote.
func checkVersion(comment string) error {
	if version, ours := strings.CutPrefix(comment, snapshotMark); ours && version != snapshotVersion && version != snapshotWithParts {
		return fmt.Errorf("the snapshot has version %.20q, which needs a newer etl", version)
	}
	if version, ours := strings.CutPrefix(comment, partsMark); ours && version != partsVersion {
		return fmt.Errorf("the zip of parts has version %.20q, which needs a newer etl", version)
	}
	return nil
}

func addResponse(archive *zip.Writer, name, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	header := &zip.FileHeader{Name: name, Method: zip.Deflate, ModifiedDate: 1<<5 | 1} // 1980-01-01, the first day that a zip can hold
	// A zip inside can be opened only if it is stored as it is.
	if startsWith(file, zipMagic) || startsWith(file, gzipMagic) {
		header.Method = zip.Store
	}
	header.SetMode(0o644)
	member, err := archive.CreateHeader(header)
	if err != nil {
		return err
	}
	_, err = io.Copy(member, file)
	return err
}

// ContentHash digests what tables are made from: the observations, in no
// order, and each component's role, name and codes. Headers, extra columns such
// as LAST UPDATE, annotations and versions do not count. Call it on the result
// of [ReadCurrent]. Mirrors store the result, so it must never change.
func (m *Message) ContentHash(ctx context.Context) (string, error) { return m.hash(ctx, nil) }

// UsedHash is ContentHash without the codes that the data does not use, which come and go in codelists that
// many dataflows share. The parents of a used code count as used. Pins store the result, so it must never change.
func (m *Message) UsedHash(ctx context.Context) (string, error) {
	used := map[string]map[string]bool{}
	for _, c := range m.Columns {
		if f := m.Schema.Field(c.ID); f != nil && f.Codelist != nil && c.Role != obs.Extra {
			used[c.ID] = map[string]bool{}
		}
	}
	err := m.Each(ctx, func(b *obs.Batch) error {
		for i, c := range m.Columns {
			if codes := used[c.ID]; codes != nil && c.Role != obs.Extra {
				b.Columns[i].EachText(func(code []byte) { codes[string(code)] = true })
			}
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	return m.hash(ctx, used)
}

// usedCodes returns the codes that are used, with their ancestors. It returns them all if the data
// has a value that is no code, since that may join several, as the flag "bp" does.
func usedCodes(codes []Code, used map[string]bool) []Code {
	parents := map[string]string{}
	for _, code := range codes {
		parents[code.ID] = code.Parent
	}
	kept := map[string]bool{}
	for id := range used {
		if _, isCode := parents[id]; !isCode {
			return codes
		}
		for ; id != "" && !kept[id]; id = parents[id] {
			kept[id] = true
		}
	}
	return slices.DeleteFunc(codes, func(code Code) bool { return !kept[code.ID] })
}

// hash counts every code, or with used only those that each component has in the data.
func (m *Message) hash(ctx context.Context, used map[string]map[string]bool) (string, error) {
	rows, err := m.Hash(ctx)
	if err != nil {
		return "", err
	}
	h := sha256.New()
	fmt.Fprintf(h, "observations %x\n", rows)
	columns := slices.SortedFunc(slices.Values(m.Columns), func(a, b obs.Column) int { return cmp.Compare(a.ID, b.ID) })
	for _, c := range columns {
		f := m.Schema.Field(c.ID)
		if f == nil || c.Role == obs.Extra {
			continue
		}
		fmt.Fprintf(h, "%s %q %q\n", f.Role, c.ID, f.Title())
		codes := f.Codelist.Sorted()
		if used != nil {
			codes = usedCodes(codes, used[c.ID])
		}
		for _, code := range codes {
			fmt.Fprintf(h, "code %q %q %q\n", code.ID, code.Name, code.Parent)
		}
	}
	return hex.EncodeToString(h.Sum(nil)[:16]), nil
}

package tabular

import (
	"encoding/binary"
	"errors"
	"os"

	flatbuffers "github.com/google/flatbuffers/go"
)

var errFooter = errors.New("its list of columns is missing or damaged")

// checkFeatherFooter makes sure that a file's schema lists no more than it has room for. arrow-go allocates
// whatever a count says, so one wrong byte there would end the process for lack of memory.
func checkFeatherFooter(f *os.File) error {
	const trailer = 10 // the footer's size, and then ARROW1
	info, err := f.Stat()
	if err != nil {
		return err
	}
	end := make([]byte, trailer)
	if _, err := f.ReadAt(end, info.Size()-trailer); err != nil {
		return errFooter
	}
	size := int64(binary.LittleEndian.Uint32(end))
	if size > min(info.Size()-trailer, maxDocument) {
		return errFooter
	}
	bytes := make([]byte, size)
	if _, err := f.ReadAt(bytes, info.Size()-trailer-size); err != nil {
		return err
	}
	// These are the positions of fields in Arrow's File.fbs and Schema.fbs.
	const schemaSlot, fieldsSlot, metadataSlot = 1, 1, 2
	footer := flatbuffers.Table{Bytes: bytes, Pos: flatbuffers.GetUOffsetT(bytes)}
	schema := flatbuffers.Table{Bytes: bytes, Pos: footer.Indirect(footer.Pos + slotOf(footer, schemaSlot))}
	room := len(bytes)
	if !fieldsFit(schema, fieldsSlot, metadataSlot, &room) {
		return errFooter
	}
	return nil
}

func slotOf(t flatbuffers.Table, slot int) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(t.Offset(flatbuffers.VOffsetT(4 + 2*slot)))
}

// fieldsFit takes the fields and metadata of a schema or a field, at any depth, out of the room that is left.
func fieldsFit(t flatbuffers.Table, fieldsSlot, metadataSlot int, room *int) bool {
	const childrenSlot, childMetadataSlot, offsetSize = 5, 6, 4
	count := func(slot int) int {
		if slotOf(t, slot) == 0 {
			return 0
		}
		return t.VectorLen(slotOf(t, slot))
	}
	*room -= offsetSize * (count(fieldsSlot) + count(metadataSlot))
	for i := 0; *room >= 0 && i < count(fieldsSlot); i++ {
		at := t.Vector(slotOf(t, fieldsSlot)) + flatbuffers.UOffsetT(offsetSize*i)
		fieldsFit(flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(at)}, childrenSlot, childMetadataSlot, room)
	}
	return *room >= 0
}

package fromarrow

import (
	"bytes"
	"encoding/binary"

	flatbuffers "github.com/google/flatbuffers/go"
)

// Slots of the tables in Arrow's Message.fbs and Schema.fbs, and the tag of a union type.
const (
	messageHeader, messageBodyLength, messageMetadata = 2, 3, 4
	schemaFields, schemaMetadata                      = 1, 2
	fieldTypeTag, fieldChildren, fieldMetadata        = 2, 5, 6

	unionTag = 14
	maxDepth = 100
)

// SoundSchema reports whether the counts in an IPC schema message fit its size, and it has no union.
// arrow-go allocates by them unchecked, so one flipped bit could exhaust memory, which cannot be recovered from.
func SoundSchema(message []byte) (sound bool) {
	defer func() { sound = recover() == nil && sound }() // flatbuffers panics on an offset out of range
	message = bytes.TrimPrefix(message, []byte("\xff\xff\xff\xff"))
	length := binary.LittleEndian.Uint32(message)
	if int64(length) > int64(len(message)-4) {
		return false
	}
	v := verifier{data: message[4:][:length], budget: int64(length)}
	root := v.table(0)
	schema := v.table(root.Pos + flatbuffers.UOffsetT(root.Offset(slot(messageHeader))))
	v.vector(root, messageMetadata)
	v.vector(schema, schemaMetadata)
	return root.GetInt64Slot(slot(messageBodyLength), 0) == 0 && v.fields(schema, schemaFields, 0)
}

type verifier struct {
	data   []byte
	budget int64 // how many more vector entries the message could hold
}

func slot(index int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*index) }

// table follows the offset that is stored at a position.
func (v *verifier) table(at flatbuffers.UOffsetT) flatbuffers.Table {
	return flatbuffers.Table{Bytes: v.data, Pos: at + flatbuffers.GetUOffsetT(v.data[at:])}
}

// vector finds a table's vector, and charges its length to the budget.
func (v *verifier) vector(t flatbuffers.Table, index int) (start flatbuffers.UOffsetT, n int) {
	if offset := flatbuffers.UOffsetT(t.Offset(slot(index))); offset != 0 {
		start, n = t.Vector(offset), t.VectorLen(offset)
	}
	v.budget -= int64(n)
	return start, n
}

func (v *verifier) fields(parent flatbuffers.Table, index, depth int) bool {
	start, n := v.vector(parent, index)
	if v.budget < 0 || depth > maxDepth {
		return false
	}
	for i := range n {
		field := v.table(start + flatbuffers.UOffsetT(4*i))
		v.vector(field, fieldMetadata)
		if field.GetByteSlot(slot(fieldTypeTag), 0) == unionTag || !v.fields(field, fieldChildren, depth+1) {
			return false
		}
	}
	return true
}

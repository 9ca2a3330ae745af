package format

import "encoding/binary"

// SchemaID returns the schema id of bytes that start as Confluent's wire format does.
func SchemaID(value []byte) (id uint32, found bool) {
	const prefixLength = 5
	if len(value) < prefixLength || value[0] != 0 {
		return 0, false
	}
	id = binary.BigEndian.Uint32(value[1:])
	return id, id > 0 && id < 1<<31
}

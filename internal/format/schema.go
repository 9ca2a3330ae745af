package format

import "encoding/binary"

const schemaPrefixLength = 5

// SchemaID returns the schema id of bytes that start as Confluent's wire format does.
func SchemaID(value []byte) (id uint32, found bool) {
	if len(value) < schemaPrefixLength || value[0] != 0 {
		return 0, false
	}
	id = binary.BigEndian.Uint32(value[1:])
	return id, id > 0 && id < 1<<31
}

// SplitSchemaID parts a value from the prefix that names its schema, if it has one.
func SplitSchemaID(value []byte) (prefix, payload []byte) {
	if _, found := SchemaID(value); !found {
		return nil, value
	}
	return value[:schemaPrefixLength], value[schemaPrefixLength:]
}

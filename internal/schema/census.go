package schema

import (
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

const (
	maxProtobufValues = 1 << 20
	// A message takes about as much memory as this many numbers.
	messageWeight = 8
)

// census goes over Protobuf bytes before they are unmarshaled. Unmarshal would spend hundreds of
// bytes on each empty message, and would take a field of the wrong type for an unknown one.
type census struct{ values int }

func (c *census) message(descriptor protoreflect.MessageDescriptor, data []byte, depth int) error {
	if depth > maxDepth {
		return errTooDeep
	}
	c.values += messageWeight
	for len(data) > 0 && c.values <= maxProtobufValues {
		number, wire, length := protowire.ConsumeField(data)
		if length < 0 {
			return errNotProtobuf
		}
		if field := descriptor.Fields().ByNumber(number); field != nil {
			_, _, tagLength := protowire.ConsumeTag(data)
			if err := c.field(field, wire, data[tagLength:length], depth); err != nil {
				return err
			}
		}
		data = data[length:]
	}
	if c.values > maxProtobufValues {
		return errTooLarge
	}
	return nil
}

func (c *census) field(field protoreflect.FieldDescriptor, wire protowire.Type, data []byte, depth int) error {
	c.values++
	expected := wireType(field.Kind())
	if wire == protowire.BytesType {
		data, _ = protowire.ConsumeBytes(data)
	}
	switch {
	case wire == protowire.BytesType && wire != expected && field.IsList() && field.Message() == nil:
		return c.packed(expected, data)
	case wire != expected:
		return errNotProtobuf
	case field.Message() == nil:
		return nil
	case wire == protowire.StartGroupType:
		data, _ = protowire.ConsumeGroup(field.Number(), data)
	}
	return c.message(field.Message(), data, depth+1)
}

func (c *census) packed(wire protowire.Type, data []byte) error {
	for ; len(data) > 0; c.values++ {
		length := protowire.ConsumeFieldValue(0, wire, data)
		if length < 0 {
			return errNotProtobuf
		}
		data = data[length:]
	}
	return nil
}

func wireType(kind protoreflect.Kind) protowire.Type {
	switch kind {
	case protoreflect.StringKind, protoreflect.BytesKind, protoreflect.MessageKind:
		return protowire.BytesType
	case protoreflect.GroupKind:
		return protowire.StartGroupType
	case protoreflect.Fixed32Kind, protoreflect.Sfixed32Kind, protoreflect.FloatKind:
		return protowire.Fixed32Type
	case protoreflect.Fixed64Kind, protoreflect.Sfixed64Kind, protoreflect.DoubleKind:
		return protowire.Fixed64Type
	default:
		return protowire.VarintType
	}
}

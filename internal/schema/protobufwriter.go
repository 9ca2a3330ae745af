package schema

import (
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// No field can have this name.
const unknownFields = "@unknown"

// protobufWriter differs from protojson in that 64-bit integers are numbers.
type protobufWriter struct{ output }

func (w *protobufWriter) message(m protoreflect.Message) {
	if w.err != nil || w.wellKnown(m) {
		return
	}
	w.open("{")
	fields := m.Descriptor().Fields()
	for i := 0; i < fields.Len() && w.err == nil; i++ {
		field := fields.Get(i)
		if oneof := field.ContainingOneof(); oneof != nil && !oneof.IsSynthetic() && !m.Has(field) {
			continue
		}
		w.name(string(field.Name()))
		w.field(m, field)
	}
	if unknown := m.GetUnknown(); len(unknown) > 0 {
		w.name(unknownFields)
		w.bytes(unknown)
	}
	w.close('}')
}

func (w *protobufWriter) field(m protoreflect.Message, field protoreflect.FieldDescriptor) {
	switch {
	case field.HasPresence() && !field.HasDefault() && !m.Has(field):
		w.raw("null")
	case field.IsMap():
		w.entries(field.MapValue(), m.Get(field).Map())
	case field.IsList():
		list := m.Get(field).List()
		w.open("[")
		for i := 0; i < list.Len() && w.err == nil; i++ {
			w.value(field, list.Get(i))
		}
		w.close(']')
	default:
		w.value(field, m.Get(field))
	}
}

func (w *protobufWriter) entries(field protoreflect.FieldDescriptor, entries protoreflect.Map) {
	byName := map[string]protoreflect.Value{}
	for key, value := range entries.Range {
		byName[key.String()] = value
	}
	w.open("{")
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		w.name(name)
		w.value(field, byName[name])
	}
	w.close('}')
}

func (w *protobufWriter) value(field protoreflect.FieldDescriptor, value protoreflect.Value) {
	switch field.Kind() {
	case protoreflect.MessageKind, protoreflect.GroupKind:
		w.message(value.Message())
	case protoreflect.StringKind:
		w.string(value.String())
	case protoreflect.BytesKind:
		w.bytes(value.Bytes())
	case protoreflect.FloatKind:
		w.float(value.Float(), 32)
	case protoreflect.DoubleKind:
		w.float(value.Float(), 64)
	case protoreflect.EnumKind:
		if field.Enum().FullName() == "google.protobuf.NullValue" {
			w.raw("null")
		} else if known := field.Enum().Values().ByNumber(value.Enum()); known != nil {
			w.string(string(known.Name()))
		} else {
			w.int(int64(value.Enum()))
		}
	default:
		// Integers and booleans print as JSON has them.
		w.raw(value.String())
	}
}

// wellKnown writes the messages that stand for a plain value. A schema can define its own
// message under such a name, so no field is taken for granted.
func (w *protobufWriter) wellKnown(m protoreflect.Message) (written bool) {
	if len(m.GetUnknown()) > 0 {
		return false
	}
	switch m.Descriptor().FullName() {
	case "google.protobuf.Timestamp":
		seconds, hasSeconds := scalar[int64](m, "seconds")
		nanos, hasNanos := scalar[int32](m, "nanos")
		return hasSeconds && hasNanos && nanos >= 0 && nanos < 1e9 && w.time(time.Unix(seconds, int64(nanos)), time.RFC3339Nano)
	case "confluent.type.Decimal":
		unscaled, hasValue := scalar[[]byte](m, "value")
		scale, hasScale := scalar[int32](m, "scale")
		if hasValue && hasScale {
			w.decimal(unscaled, int(scale))
			return true
		}
	case "google.protobuf.Value":
		for field := range m.Range {
			w.field(m, field)
			return true
		}
	case "google.protobuf.Struct", "google.protobuf.ListValue", "google.protobuf.BoolValue", "google.protobuf.StringValue",
		"google.protobuf.BytesValue", "google.protobuf.FloatValue", "google.protobuf.DoubleValue",
		"google.protobuf.Int32Value", "google.protobuf.Int64Value", "google.protobuf.UInt32Value", "google.protobuf.UInt64Value":
		if fields := m.Descriptor().Fields(); fields.Len() == 1 {
			w.field(m, fields.Get(0))
			return true
		}
	}
	return false
}

func scalar[T any](m protoreflect.Message, name protoreflect.Name) (value T, found bool) {
	if field := m.Descriptor().Fields().ByName(name); field != nil {
		value, found = m.Get(field).Interface().(T)
	}
	return value, found
}

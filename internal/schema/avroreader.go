package schema

import (
	"encoding/binary"
	"errors"
	"math"
	"time"

	"github.com/google/uuid"
)

var (
	errShort      = errors.New("the value ends too early")
	errTrailing   = errors.New("the value goes on after its end")
	errOutOfRange = errors.New("a number is out of range for its type")
)

// avroReader goes straight from bytes to JSON. The library's decoder gives Go maps, which lose
// the order of fields and the branch of a union, and has no bound on a value as a whole.
type avroReader struct {
	output
	rest []byte
}

func (t *avroType) decode(payload []byte) ([]byte, error) {
	r := avroReader{newOutput(payload), payload}
	if t.kind == "bytes" && t.logical == "" {
		// Confluent's serializers write a value that is only bytes without a length.
		r.bytes(payload)
		return r.json, r.err
	}
	if r.value(t); len(r.rest) > 0 {
		r.fail(errTrailing)
	}
	return r.json, r.err
}

func (r *avroReader) value(t *avroType) {
	if r.err != nil {
		return
	}
	switch t.kind {
	case "null":
		r.raw("null")
	case "boolean":
		r.boolean()
	case "int", "long":
		r.integer(t)
	case "float":
		if b := r.take(4); r.err == nil {
			r.float(float64(math.Float32frombits(binary.LittleEndian.Uint32(b))), 32)
		}
	case "double":
		if b := r.take(8); r.err == nil {
			r.float(math.Float64frombits(binary.LittleEndian.Uint64(b)), 64)
		}
	case "string":
		r.string(string(r.take(r.long())))
	case "bytes":
		r.binary(t, r.take(r.long()))
	case "fixed":
		r.binary(t, r.take(int64(t.size)))
	case "enum":
		if i := r.index(len(t.names)); r.err == nil {
			r.string(t.names[i])
		}
	case "union":
		if i := r.index(len(t.members)); r.err == nil {
			r.value(t.members[i])
		}
	case "array":
		r.open("[")
		r.blocks(func() { r.value(t.members[0]) })
		r.close(']')
	case "map":
		r.open("{")
		r.blocks(func() {
			r.name(string(r.take(r.long())))
			r.value(t.members[0])
		})
		r.close('}')
	default:
		r.open("{")
		for i := 0; i < len(t.members) && r.err == nil; i++ {
			r.name(t.names[i])
			r.value(t.members[i])
		}
		r.close('}')
	}
}

func (r *avroReader) take(length int64) (data []byte) {
	if length < 0 || length > int64(len(r.rest)) {
		r.fail(errShort)
		return nil
	}
	data, r.rest = r.rest[:length], r.rest[length:]
	return data
}

func (r *avroReader) long() int64 {
	n, length := binary.Varint(r.rest)
	switch {
	case length == 0:
		r.fail(errShort)
	case length < 0:
		r.fail(errOutOfRange)
	default:
		r.rest = r.rest[length:]
	}
	return n
}

func (r *avroReader) index(choices int) int64 {
	i := r.long()
	if i < 0 || i >= int64(choices) {
		r.fail(errOutOfRange)
	}
	return i
}

func (r *avroReader) blocks(item func()) {
	for count := r.long(); count != 0 && r.err == nil; count = r.long() {
		if count < 0 {
			// A negative count comes with the block's size, for readers that skip it.
			if count = -count; r.long() < 0 || count < 0 {
				r.fail(errOutOfRange)
			}
		}
		for ; count > 0 && r.err == nil; count-- {
			item()
		}
	}
}

func (r *avroReader) boolean() {
	switch string(r.take(1)) {
	case "\x00":
		r.raw("false")
	case "\x01":
		r.raw("true")
	default:
		r.fail(errOutOfRange)
	}
}

func (r *avroReader) binary(t *avroType, data []byte) {
	switch {
	case r.err != nil:
	case t.logical == "decimal":
		r.decimal(data, t.scale)
	case t.logical == "big-decimal":
		inner := avroReader{rest: data}
		unscaled := inner.take(inner.long())
		if scale := inner.long(); inner.err != nil || len(inner.rest) > 0 || !fitsInt32(scale) {
			r.fail(errOutOfRange)
		} else {
			r.decimal(unscaled, int(scale))
		}
	case t.logical == "uuid" && len(data) == len(uuid.UUID{}):
		r.string(uuid.UUID(data).String())
	default:
		r.bytes(data)
	}
}

func fitsInt32(n int64) bool { return n >= math.MinInt32 && n <= math.MaxInt32 }

const (
	day         = 24 * time.Hour
	clockLayout = "15:04:05.999999"
	localLayout = "2006-01-02T15:04:05.999999999"
)

var avroTimes = map[string]struct {
	at     func(int64) time.Time
	layout string
}{
	"date":                   {func(days int64) time.Time { return time.Unix(days*int64(day/time.Second), 0) }, time.DateOnly},
	"time-millis":            {time.UnixMilli, clockLayout},
	"time-micros":            {time.UnixMicro, clockLayout},
	"timestamp-millis":       {time.UnixMilli, time.RFC3339Nano},
	"timestamp-micros":       {time.UnixMicro, time.RFC3339Nano},
	"timestamp-nanos":        {unixNano, time.RFC3339Nano},
	"local-timestamp-millis": {time.UnixMilli, localLayout},
	"local-timestamp-micros": {time.UnixMicro, localLayout},
	"local-timestamp-nanos":  {unixNano, localLayout},
}

func unixNano(n int64) time.Time { return time.Unix(0, n) }

// integer leaves a time that is out of range a number, since that may be why the message failed.
func (r *avroReader) integer(t *avroType) {
	n := r.long()
	if t.kind == "int" && !fitsInt32(n) {
		r.fail(errOutOfRange)
	}
	if form, isTime := avroTimes[t.logical]; isTime {
		at := form.at(n)
		inRange := form.layout != clockLayout || n >= 0 && at.Sub(time.Unix(0, 0)) < day
		if inRange && r.time(at, form.layout) {
			return
		}
	}
	r.int(n)
}

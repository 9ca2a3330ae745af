package workload

import (
	"encoding/json"
	"testing"

	"github.com/klauspost/compress/s2"
	"github.com/stretchr/testify/assert"
)

func TestTheStandardWorkloadIsAsDocumented(t *testing.T) {
	var plain, compressed, traces int
	const count = 200
	for n := range count {
		value := Standard(n).Value
		assert.True(t, json.Valid(value))
		plain, compressed = plain+len(value), compressed+len(s2.Encode(nil, value))
		traces += len(StandardFailure(n).Stack)
	}
	assert.InDelta(t, 1024, plain/count, 32)
	assert.InDelta(t, 2048, traces/count, 64)
	assert.InDelta(t, 0.6, float64(compressed)/float64(plain), 0.05)
}

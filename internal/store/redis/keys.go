package redis

import (
	"strconv"
	"sync"

	"github.com/redrive/redrive/internal/store"
)

// These name the keys that are not tables. The scripts take them first, in this order.
const (
	headsKey  store.Table = "heads"
	bodiesKey store.Table = "bodies"
	// A body is in one of the two, by its size.
	largeBodiesKey store.Table = "large-bodies"
	indexKey       store.Table = "index"
	firstsKey      store.Table = "firsts"
)

var scriptKeys = []store.Table{headsKey, bodiesKey, indexKey, store.Identities, store.Sequence, firstsKey, largeBodiesKey}

func (d *Driver) key(shard int, name store.Table) string {
	return d.prefix + ":{" + hashTags()[shard] + "}:" + string(name)
}

const clusterSlots = 16384

// hashTags spreads the shards evenly over a cluster's slots, however many shards and nodes there
// are: each lands a golden-ratio step further round the circle. The tags are part of the stored format.
var hashTags = sync.OnceValue(func() (tags [store.MaxShards]string) {
	const step, tolerance = 10126, 128
	for shard := range tags {
		target := (shard*step + tolerance) % clusterSlots
		for salt := 0; tags[shard] == ""; salt++ {
			tag := strconv.Itoa(shard) + "." + strconv.Itoa(salt)
			if (slot(tag)-target+clusterSlots)%clusterSlots < tolerance {
				tags[shard] = tag
			}
		}
	}
	return tags
})

// slot is Redis Cluster's hash, CRC-16/XMODEM, which go-redis does not export.
func slot(tag string) int {
	var crc uint16
	for _, b := range []byte(tag) {
		crc ^= uint16(b) << 8
		for range 8 {
			crc = crc<<1 ^ 0x1021*(crc>>15)
		}
	}
	return int(crc) % clusterSlots
}

package cli

import (
	"log/slog"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/redrive/redrive/internal/queue/kafka"
)

// Memory is what the commands that keep running set for the whole process, and so a library may not.
type Memory struct {
	MaxBatchMiB uint16 `name:"max-batch-mib" env:"REDRIVE_MAX_BATCH_MIB" default:"128" placeholder:"N" help:"The most that one Kafka batch may unpack to (default 128). 0 is no limit."`
}

// limit also has garbage collected before a container's memory runs out, unless GOMEMLIMIT is set.
func (m Memory) limit(log *slog.Logger) {
	const shareForHeap = 0.8
	kafka.LimitBatches(m.MaxBatchMiB)
	if _, err := memlimit.Set(memlimit.WithRatio(shareForHeap)); err != nil {
		log.Debug("no memory limit was found", "error", err)
	}
}

package job

import (
	"fmt"
	"time"

	"github.com/redrive/redrive/internal/letter"
)

// The defaults of a canary.
const (
	DefaultCanaryWait      = time.Minute
	DefaultCanaryTolerance = 0.1
)

// Each step is this many times the one before.
const widening = 5

// CanarySpec makes a replay go in steps, and watch what comes back.
type CanarySpec struct {
	// Size is that of the first step.
	Size int64         `json:"size"`
	Wait time.Duration `json:"wait"`
	// Tolerance is the share of letters that may come back or fail to send.
	Tolerance float64 `json:"tolerance"`
}

// Stage is how a canary stands. Its counts are from the job's start, or from its last resumption after tripping.
type Stage struct {
	Step int   `json:"step"`
	Size int64 `json:"size"`
	// Left is how many of this step's letters are still to be sent.
	Left   int64 `json:"left"`
	Tried  int64 `json:"tried"`
	Failed int64 `json:"failed"`
	// ReturnsBefore is how many of the job's replays had come back when these counts began.
	ReturnsBefore int64 `json:"returnsBefore,omitempty"`
	// WaitUntil is set once the step is sent.
	WaitUntil letter.Instant `json:"waitUntil,omitempty"`
	Tripped   bool           `json:"tripped,omitempty"`
}

// begin starts again from the first step after a trip.
func (s Stage) begin(spec *CanarySpec, returns int64) Stage {
	if s.Step > 0 && !s.Tripped {
		return s
	}
	return Stage{Step: 1, Size: spec.Size, Left: spec.Size, ReturnsBefore: returns}
}

// verdict says why the job must pause, if it must. The first step is judged as a whole from its first letter on.
func (s Stage) verdict(spec *CanarySpec, returns int64) string {
	back := returns - s.ReturnsBefore
	if float64(back+s.Failed) <= spec.Tolerance*float64(max(s.Tried, spec.Size)) {
		return ""
	}
	why := fmt.Sprintf("the canary tripped: of %d letters tried, %d came back as dead letters", s.Tried, back)
	if s.Failed > 0 {
		why += fmt.Sprintf(" and %d could not be sent", s.Failed)
	}
	return fmt.Sprintf("%s, and the tolerance is %.4g%%; resuming starts again with %d", why, 100*spec.Tolerance, spec.Size)
}

func (s Stage) count(spec *CanarySpec, sent, failed int64, now letter.Instant) Stage {
	s.Tried, s.Failed = s.Tried+sent+failed, s.Failed+failed
	if s.Left = max(0, s.Left-sent-failed); s.Left == 0 {
		s.WaitUntil = now.Add(spec.Wait)
	}
	return s
}

func (s Stage) widen() Stage {
	s.Step, s.Size, s.Left, s.WaitUntil = s.Step+1, widening*s.Size, widening*s.Size, 0
	return s
}

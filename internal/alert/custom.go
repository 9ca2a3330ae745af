package alert

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/search"
	"github.com/redrive/redrive/internal/store"
)

const (
	// All custom rules together scan for about this long in one evaluation.
	customScanTime = 10 * time.Second
	// Counting stops this far past the threshold.
	countBeyond = 1000
)

var errRegistryDown = errors.New("a schema registry does not answer")

// CustomRule fires while a selection has more letters than its threshold.
type CustomRule struct {
	Name   string
	Select *search.Matcher
	// Within, unless it is zero, counts only the letters that failed so recently.
	Within    time.Duration
	Threshold int64
}

// scan is a count that one evaluation had no time to finish, and that the next goes on with.
type scan struct {
	Cursor string `json:"cursor"`
	Count  int64  `json:"count"`
}

func (h *Handler) judgeCustom(ctx context.Context, s *state, now time.Time) (found []finding, err error) {
	unfinished := s.Scans
	s.Scans = nil
	for _, rule := range h.Rules.Custom {
		matcher := *rule.Select
		if rule.Within > 0 {
			matcher.Since = new(letter.At(now.Add(-rule.Within)))
		}
		progress := unfinished[rule.Name]
		f := finding{Subject: Subject{Rule: rule.Name}, path: "/#/letters?" + matcher.Query().Encode()}
		isWhole, err := h.count(ctx, &matcher, &progress, rule.Threshold+countBeyond)
		switch f.count = progress.Count; {
		case errors.Is(err, search.ErrBadExpression), errors.Is(err, errRegistryDown) && f.count <= rule.Threshold:
			// A rule that cannot be judged must not pass for one that is quiet.
			f.firing, f.summary = true, fmt.Sprintf("%s cannot be evaluated: %v", rule.Name, err)
		case err != nil && !errors.Is(err, errRegistryDown):
			return nil, err
		case isWhole:
			f.firing, f.summary = f.count > rule.Threshold, fmt.Sprintf("%s selects %s; the threshold is %d", rule.Name, counted(f.count, "letter"), rule.Threshold)
		default:
			f.firing = f.count > rule.Threshold || s.isFiring(f.Subject)
			f.summary = fmt.Sprintf("%s selects at least %s; the threshold is %d", rule.Name, counted(f.count, "letter"), rule.Threshold)
			if f.count <= rule.Threshold {
				set(&s.Scans, rule.Name, progress)
			}
		}
		found = append(found, f)
	}
	return found, nil
}

func (h *Handler) count(ctx context.Context, m *search.Matcher, progress *scan, enough int64) (isWhole bool, err error) {
	deadline := time.Now().Add(customScanTime / time.Duration(len(h.Rules.Custom)))
	var scanned search.Progress
	progress.Cursor, scanned, err = h.List.Search.Walk(ctx, m, store.Query{Cursor: progress.Cursor}, deadline, func(letters []*letter.Letter) error {
		if progress.Count += int64(len(letters)); progress.Count >= enough {
			return search.ErrEnough
		}
		return nil
	})
	if err == nil && scanned.RegistryDown {
		return false, errRegistryDown
	}
	return progress.Cursor == "", err
}

package store

import (
	"context"
	"encoding/json"
	"strconv"

	"github.com/redrive/redrive/internal/letter"
)

// Every shard has a log of its own, so that an entry is written with the change that it tells of.
const auditTable Table = "audit"

// AuditEntry says who did what, and why. It holds nothing of a letter's content, so a purge leaves it.
type AuditEntry struct {
	At     letter.Instant `json:"at"`
	By     string         `json:"by,omitempty"`
	Action string         `json:"action"`
	Reason string         `json:"reason,omitempty"`
	Letter letter.ID      `json:"letter,omitempty"`
	Job    int64          `json:"job,omitempty"`
	Count  int64          `json:"count,omitempty"`
	Detail string         `json:"detail,omitempty"`
}

// NewAuditEntry starts an entry for an action.
func NewAuditEntry(what string, action letter.Action) *AuditEntry {
	return &AuditEntry{At: action.At, By: action.By, Action: what, Reason: action.Reason, Job: action.Job.ID}
}

func (e *Effects) audit(entry *AuditEntry) {
	encoded, _ := json.Marshal(entry) //nolint:errchkjson // Text and whole numbers.
	e.append(auditTable, encoded)
}

// AuditPage is part of the log. Next is empty at the end.
type AuditPage struct {
	Entries []AuditEntry
	Next    string
}

// AuditLog returns a page of the log, by time.
func (r *Repository) AuditLog(ctx context.Context, cursor string, limit int, oldestFirst bool) (page AuditPage, err error) {
	lay, err := r.layout(ctx)
	if err != nil {
		return page, err
	}
	positions, err := decodeCursor(cursor, oldestFirst, len(lay.shards))
	if err != nil {
		return page, err
	}
	step := int64(-1)
	if oldestFirst {
		step = 1
	}
	waiting := make([][]AuditEntry, len(lay.shards))
	err = lay.each(func(s *shard) (err error) {
		waiting[s.number], err = s.auditEntries(ctx, &positions[s.number], step, limit+1)
		return err
	})
	for err == nil {
		first := -1
		for i, entries := range waiting {
			if len(entries) > 0 && (first < 0 || entries[0].At < waiting[first][0].At == oldestFirst) {
				first = i
			}
		}
		if first < 0 {
			break
		}
		if len(page.Entries) == limit {
			page.Next = encodeCursor(positions)
			break
		}
		page.Entries, waiting[first] = append(page.Entries, waiting[first][0]), waiting[first][1:]
		positions[first] += step
	}
	return page, err
}

// auditEntries reads from just beyond a position, which it first brings within the log.
func (s *shard) auditEntries(ctx context.Context, position *int64, step int64, limit int) ([]AuditEntry, error) {
	values, err := s.driver.Get(ctx, s.number, auditTable, []string{LastKey})
	if err != nil {
		return nil, driverError("read the audit log", err)
	}
	last, _ := strconv.ParseInt(string(values[0]), 10, 64)
	*position = min(*position, last+1)
	var keys []string
	for n := *position + step; n >= 1 && n <= last && len(keys) < limit; n += step {
		keys = append(keys, strconv.FormatInt(n, 10))
	}
	if len(keys) == 0 {
		return nil, nil
	}
	if values, err = s.driver.Get(ctx, s.number, auditTable, keys); err != nil {
		return nil, driverError("read the audit log", err)
	}
	entries := make([]AuditEntry, len(keys))
	for i, value := range values {
		if entries[i], err = decodeDocument[AuditEntry](auditTable, keys[i], value); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

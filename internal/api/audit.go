package api

import (
	"context"
	"time"

	"github.com/redrive/redrive/internal/auth"
)

// AuditEntry says who did what, and why.
type AuditEntry struct {
	At     time.Time `json:"at"`
	By     string    `json:"by,omitempty"`
	Action string    `json:"action" doc:"Such as drop, or for a job plan-purge and start-purge."`
	Reason string    `json:"reason,omitempty"`
	Letter int64     `json:"letter,omitempty"`
	Job    int64     `json:"job,omitempty"`
	Count  int64     `json:"count,omitempty" doc:"How many letters it is about."`
	Detail string    `json:"detail,omitempty"`
}

// AuditPage is a page of the audit log.
type AuditPage struct {
	Entries []AuditEntry `json:"entries" nullable:"false"`
	Next    string       `json:"next,omitempty"`
}

func (a *API) addAudit() {
	register(a, auth.Viewer, operation(operationsTag, "listAudit", "GET /v1/audit", "Read the audit log", "Newest first. Nothing removes an entry."),
		func(ctx context.Context, in *Paging) (*answer[AuditPage], error) {
			page, err := a.List.Store.AuditLog(ctx, in.Cursor, in.Limit, false)
			out := AuditPage{Entries: make([]AuditEntry, len(page.Entries)), Next: page.Next}
			for i, e := range page.Entries {
				out.Entries[i] = AuditEntry{e.At.Time(), e.By, e.Action, e.Reason, int64(e.Letter), e.Job, e.Count, e.Detail}
			}
			return &answer[AuditPage]{out}, err
		})
}

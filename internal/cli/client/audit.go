package client

import (
	"context"

	"github.com/redrive/redrive/openapi"
)

type audit struct {
	Paging `embed:""`
	Remote `embed:""`
}

func (*audit) Help() string {
	return `Example:

	redrive audit --limit 100`
}

func (c *audit) Run(ctx context.Context, s *session) error {
	found, next, err := gather(ctx, c.Paging, mostPerPage, func(limit *int64, cursor *string) ([]openapi.AuditEntry, *string, error) {
		page, err := read[openapi.AuditPage](s.ListAudit(ctx, &openapi.ListAuditParams{Limit: limit, Cursor: cursor}))
		return page.Entries, page.Next, err
	})
	if err != nil {
		return err
	}
	return s.present(openapi.AuditPage{Entries: found, Next: next}, func() {
		rows := make([][]any, len(found))
		for i, e := range found {
			rows[i] = []any{absolute(e.At), val(e.By), e.Action, joined(" ", after("#", e.Letter), after("job ", e.Job)), after("", e.Count), joined("; ", val(e.Reason), val(e.Detail))}
		}
		s.list([]string{"WHEN", "WHO", "WHAT", "OF", ">LETTERS", "WHY"}, rows, next, "Nothing has been done yet.")
	})
}

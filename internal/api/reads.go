package api

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/redrive/redrive/internal/auth"
	"github.com/redrive/redrive/internal/fingerprint"
	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/search"
)

const lettersTag = "Letters"

// LetterPage is a page of a list.
type LetterPage struct {
	Letters []LetterSummary `json:"letters"        nullable:"false"`
	Next    string          `json:"next,omitempty" doc:"The cursor for the next page. It is left out only at the end: a page can be short, or empty, before that."`
	Scan    *Scan           `json:"scan,omitempty" doc:"Set when the selection is searched by content, or the page ended early."`
}

// Scan says how far a search got, and what it had to leave out.
type Scan struct {
	Examined  int64     `json:"examined"            doc:"The letters that were looked at for this answer."`
	Of        int64     `json:"of,omitempty"        doc:"At most so many have to be, over all pages."`
	Reached   time.Time `json:"reached,omitzero"    doc:"When the last of them was stored."`
	Undecoded int64     `json:"undecoded,omitempty" doc:"Letters that did not match, and whose values name a schema that could not be used."`
	Undecided int64     `json:"undecided,omitempty" doc:"Letters for which the expression gave an error, as it does for a missing field. They do not match."`
}

func progressOf(p search.Progress) *Scan {
	return &Scan{Examined: p.Examined, Reached: timeOf(p.Reached), Undecoded: p.Undecoded, Undecided: p.Undecided}
}

func (a *API) scanOf(ctx context.Context, m *search.Matcher, p search.Progress) (scan *Scan, err error) {
	scan = progressOf(p)
	scan.Of, err = a.List.Store.Estimate(ctx, m.Selection.Selection)
	return scan, err
}

type listInput struct {
	SelectionQuery
	Paging
}

// LetterPath is the part of a path that names a letter.
type LetterPath struct {
	ID letter.ID `path:"id" minimum:"0" maximum:"9007199254740991"`
}

func (a *API) addReads() {
	register(a, auth.Viewer, huma.Operation{
		OperationID: "listLetters", Method: http.MethodGet, Path: "/v1/letters", Tags: []string{lettersTag},
		Summary: "List letters", Description: "Newest first. Long keys, values and messages are shortened.",
	}, a.listLetters)

	register(a, auth.Viewer, huma.Operation{
		OperationID: "getLetter", Method: http.MethodGet, Path: "/v1/letters/{id}", Tags: []string{lettersTag},
		Summary: "Get a letter", Description: "With all of its bytes and its history.", Errors: []int{http.StatusNotFound, http.StatusGone},
	}, func(ctx context.Context, in *LetterPath) (*answer[Letter], error) {
		l, err := a.List.Letter(ctx, in.ID)
		if err != nil {
			return nil, err
		}
		whole := letterOf(l)
		if f := whole.Failure; f != nil {
			f.OwnLines = fingerprint.OwnLines(f.Stack)
		}
		whole.Decoded, whole.DecodedKey = a.decode(ctx, l, l.Record.Value), a.decode(ctx, l, l.Record.Key)
		// A key that is a binary number starts as one with a schema does.
		if whole.DecodedKey != nil && whole.DecodedKey.Problem != "" {
			whole.DecodedKey = nil
		}
		return &answer[Letter]{whole}, nil
	})
}

func (a *API) listLetters(ctx context.Context, in *listInput) (*answer[LetterPage], error) {
	matcher, err := in.compile()
	if err != nil {
		return nil, err
	}
	for limit := in.Limit; ; {
		page, err := a.List.Letters(ctx, matcher, limit, in.Cursor)
		if err != nil {
			return nil, err
		}
		out := LetterPage{Letters: make([]LetterSummary, len(page.Letters)), Next: page.Next}
		for i, l := range page.Letters {
			out.Letters[i] = summaryOf(l)
		}
		if in.Q+in.Where != "" || page.Next != "" && len(page.Letters) < limit {
			out.Scan, err = a.scanOf(ctx, matcher, page.Progress)
		}
		if limit = len(page.Letters) / 2; limit == 0 || a.fits(out) {
			return &answer[LetterPage]{out}, err
		}
	}
}

func (a *API) decode(ctx context.Context, l *letter.Letter, part []byte) *Decoded {
	switch decoded, err := a.List.Search.Registries.Decode(ctx, l, part); {
	case err != nil:
		return &Decoded{Problem: err.Error()}
	case decoded != nil:
		return &Decoded{Type: decoded.Type, Text: string(decoded.JSON)}
	default:
		return nil
	}
}

func (a *API) fits(body any) bool {
	if a.MaxResponseBytes == 0 {
		return true
	}
	encoded, err := json.Marshal(body)
	return err != nil || len(encoded) < a.MaxResponseBytes
}

func answerLetter(l *letter.Letter, err error) (*answer[Letter], error) {
	if err != nil {
		return nil, err
	}
	return &answer[Letter]{letterOf(l)}, nil
}

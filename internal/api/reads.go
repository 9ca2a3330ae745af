package api

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/redrive/redrive/internal/auth"
	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/store"
)

const lettersTag = "Letters"

// LetterPage is a page of a list.
type LetterPage struct {
	Letters []LetterSummary `json:"letters"        nullable:"false"`
	Next    string          `json:"next,omitempty" doc:"The cursor for the next page. It is left out only at the end: a page can be short, or empty, before that."`
}

type listInput struct {
	SelectionQuery
	Limit  int    `query:"limit"  minimum:"1" maximum:"1000" default:"50"`
	Cursor string `query:"cursor"`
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
		Summary: "Get a letter", Description: "With all of its bytes and its history.", Errors: []int{http.StatusNotFound},
	}, func(ctx context.Context, in *LetterPath) (*answer[Letter], error) {
		return answerLetter(a.List.Letter(ctx, in.ID))
	})
}

func (a *API) listLetters(ctx context.Context, in *listInput) (*answer[LetterPage], error) {
	for query := (store.Query{Select: in.selection(), Limit: in.Limit, Cursor: in.Cursor, Part: store.Whole}); ; {
		page, err := a.List.Letters(ctx, query)
		if err != nil {
			return nil, err
		}
		out := LetterPage{Letters: make([]LetterSummary, len(page.Letters)), Next: page.Next}
		for i, l := range page.Letters {
			out.Letters[i] = summaryOf(l)
		}
		if query.Limit = len(page.Letters) / 2; query.Limit == 0 || a.fits(out) {
			return &answer[LetterPage]{out}, nil
		}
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

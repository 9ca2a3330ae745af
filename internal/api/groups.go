package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/redrive/redrive/internal/auth"
	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/list"
)

// ByState counts letters.
type ByState struct {
	Open      int64 `json:"open"`
	Replaying int64 `json:"replaying"`
	Replayed  int64 `json:"replayed"`
	Dropped   int64 `json:"dropped"`
}

func byStateOf(counts map[letter.State]int64) ByState {
	return ByState{counts[letter.Open], counts[letter.Replaying], counts[letter.Replayed], counts[letter.Dropped]}
}

// Group is the letters that share a root cause.
type Group struct {
	ID    string `json:"id"`
	Title string `json:"title" doc:"The root cause, with the parts that vary masked."`
	ByState
	Selected  int64     `json:"selected"  doc:"How many of its letters the selection has."`
	FirstSeen time.Time `json:"firstSeen"`
	LastSeen  time.Time `json:"lastSeen"`
	Trend     []int64   `json:"trend"     nullable:"false" doc:"Failures in each of the last 24 hours by the clock, this one last."`

	Replays       int64    `json:"replays"                 doc:"Replays that arrived."`
	CameBack      int64    `json:"cameBack"                doc:"Dead letters that those led to, joined or linked."`
	ReplaySuccess *float64 `json:"replaySuccess,omitempty" nullable:"false" doc:"The share of replays that did not come back, from 0 to 1."`

	Sample LetterSummary `json:"sample" doc:"The newest of its selected letters."`
}

// GroupPage is a page of groups.
type GroupPage struct {
	Groups  []Group `json:"groups"            nullable:"false"`
	Next    string  `json:"next,omitempty"`
	Partial *Scan   `json:"partial,omitempty" doc:"Set when the selection needed a scan that ran out of time, so that only the newest letters are counted."`
}

func groupOf(g *list.Group) Group {
	group := Group{
		ID: g.ID, Title: g.Title, ByState: byStateOf(g.ByState), Selected: g.Selected,
		FirstSeen: g.FirstSeen.Time(), LastSeen: g.LastSeen.Time(), Trend: g.Trend[:],
		Replays: g.Replays, CameBack: g.Returns, Sample: summaryOf(g.Sample),
	}
	if g.Replays > 0 {
		group.ReplaySuccess = new(float64(max(0, g.Replays-g.Returns)) / float64(g.Replays))
	}
	return group
}

func (a *API) addGroups() {
	const tag = "Groups"
	register(a, auth.Viewer, huma.Operation{
		OperationID: "listGroups", Method: http.MethodGet, Path: "/v1/groups", Tags: []string{tag},
		Summary: "List root causes", Description: "The groups that have letters of a selection, those with the most first.",
	}, a.listGroups)

	register(a, auth.Viewer, huma.Operation{
		OperationID: "getGroup", Method: http.MethodGet, Path: "/v1/groups/{id}", Tags: []string{tag},
		Summary: "Get a group", Errors: []int{http.StatusNotFound},
	}, func(ctx context.Context, in *NamePath) (*answer[Group], error) {
		group, err := a.List.Group(ctx, in.ID)
		if err != nil {
			return nil, err
		}
		return &answer[Group]{groupOf(&group)}, nil
	})
}

func (a *API) listGroups(ctx context.Context, in *struct {
	SelectionQuery
	Limit  int    `query:"limit" minimum:"1" maximum:"200" default:"50"`
	Cursor string `query:"cursor"`
},
) (*answer[GroupPage], error) {
	matcher, err := in.compile()
	if err != nil {
		return nil, err
	}
	out := GroupPage{Groups: []Group{}}
	page, err := a.List.Groups(ctx, matcher, in.Limit, in.Cursor)
	for i := range page.Groups {
		out.Groups = append(out.Groups, groupOf(&page.Groups[i]))
	}
	if out.Next = page.Next; err == nil && page.Partial != nil {
		out.Partial, err = a.scanOf(ctx, matcher, *page.Partial)
	}
	return &answer[GroupPage]{out}, err
}

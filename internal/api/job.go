package api

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/redrive/redrive/internal/job"
	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/wire"
)

// Job is bulk work, and how far it has come.
type Job struct {
	ID      int64  `json:"id"`
	Action  string `json:"action"            enum:"replay,drop,restore,purge"`
	State   string `json:"state"             enum:"planning,planned,running,paused,done,cancelled"`
	Why     string `json:"why,omitempty"     doc:"What paused or cancelled it."`
	Waiting string `json:"waiting,omitempty" doc:"What a running job waits for."`

	Total    int64 `json:"total"    doc:"Its letters, or those found so far while it is planning."`
	Done     int64 `json:"done"`
	Failed   int64 `json:"failed"   doc:"The destination refused them. They are open."`
	Skipped  int64 `json:"skipped"  doc:"They could not go, and are unchanged."`
	Pending  int64 `json:"pending"`
	CameBack int64 `json:"cameBack" doc:"Dead letters that its replays have led to, joined or linked."`

	Select *Selection `json:"select,omitempty" doc:"Left out for a list of ids."`
	Sending
	Reason
	Rate   float64 `json:"rate,omitempty"`
	Canary *Canary `json:"canary,omitempty"`

	By        string    `json:"by,omitempty"`
	CreatedAt time.Time `json:"createdAt"`
	StartedAt time.Time `json:"startedAt,omitzero"`
	EndedAt   time.Time `json:"endedAt,omitzero"`

	Preview *Preview `json:"preview,omitempty" doc:"Left out of lists."`
}

// Canary is how a replay in steps stands.
type Canary struct {
	Size      int64     `json:"size"`
	Wait      Duration  `json:"wait"`
	Tolerance float64   `json:"tolerance"`
	Step      int       `json:"step"                doc:"From 1, once the job has started."`
	StepSize  int64     `json:"stepSize"`
	Tripped   bool      `json:"tripped,omitempty"`
	WaitUntil time.Time `json:"waitUntil,omitzero"  doc:"Set once the step is sent."`
}

// Preview is what planning found.
type Preview struct {
	Destinations []Prospect  `json:"destinations"    nullable:"false"`
	CannotGo     []Obstacle  `json:"cannotGo"        nullable:"false"`
	Samples      []letter.ID `json:"samples" nullable:"false" doc:"The first few letters that can go."`
	Diffs        []Diff      `json:"diffs,omitempty" doc:"The repair, on the first few letters that can go."`
	Scan         *Scan       `json:"scan,omitempty"`
}

// Obstacle is a reason why some letters cannot go.
type Obstacle struct {
	Reason   string      `json:"reason"`
	Count    int64       `json:"count"`
	Examples []letter.ID `json:"examples" nullable:"false"`
}

func jobOf(j *job.Job, cameBack int64) Job {
	out := Job{
		ID: j.ID, Action: string(j.Action), State: string(j.State), Why: j.Why,
		Total: j.Total, Done: j.Done, Failed: j.Failed, Skipped: j.Skipped, Pending: j.Pending(), CameBack: cameBack,
		Select: selectionOf(j.Select), Reason: Reason{j.Reason}, Rate: j.Rate,
		Sending: Sending{
			To: (*Destination)(j.To), Force: j.Force, Patch: j.Repair.Patch, Key: keyOf(j.Repair.Key), RemoveKey: j.Repair.RemoveKey,
			SetHeaders: wire.HeadersOf(j.Repair.SetHeaders), RemoveHeaders: j.Repair.RemoveHeaders,
		},
		By: j.By, CreatedAt: j.CreatedAt.Time(), StartedAt: timeOf(j.StartedAt), EndedAt: timeOf(j.EndedAt),
	}
	if j.State == job.Running {
		out.Waiting = j.Waiting
	}
	if c, stage := j.Canary, j.Stage; c != nil {
		out.Canary = &Canary{c.Size, Duration(c.Wait), c.Tolerance, stage.Step, stage.Size, stage.Tripped, timeOf(stage.WaitUntil)}
	}
	return out
}

// wholeJob adds the preview.
func (a *API) wholeJob(ctx context.Context, j *job.Job) (*answer[Job], error) {
	cameBack, err := a.Jobs.CameBack(ctx, j)
	if err != nil {
		return nil, err
	}
	found, err := a.Jobs.Preview(ctx, j)
	if err != nil {
		return nil, err
	}
	preview := &Preview{Destinations: []Prospect{}, CannotGo: []Obstacle{}, Samples: append([]letter.ID{}, found.Samples...)}
	for _, name := range slices.Sorted(maps.Keys(found.Destinations)) {
		preview.Destinations = append(preview.Destinations, prospectOf(found.Destinations[name]))
	}
	slices.SortStableFunc(preview.Destinations, func(a, b Prospect) int { return cmp.Compare(b.Count, a.Count) })
	for _, obstacle := range found.Obstacles {
		preview.CannotGo = append(preview.CannotGo, Obstacle(obstacle))
	}
	diffs, err := a.Jobs.Diffs(ctx, j, &found)
	for _, diff := range diffs {
		preview.Diffs = append(preview.Diffs, diffOf(diff))
	}
	if j.Select != nil {
		preview.Scan = progressOf(j.Scan)
	}
	out := jobOf(j, cameBack[0])
	out.Preview = preview
	return &answer[Job]{out}, err
}

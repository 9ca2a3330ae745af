package rig

import (
	"fmt"
	"net/http"

	"github.com/redrive/redrive/internal/api"
)

// Plan makes a job, and waits until it is no longer planning.
func (c Client) Plan(body any) api.Job {
	c.TB.Helper()
	created := Call[api.Job](c, http.StatusCreated, "POST /v1/jobs", body)
	return c.AwaitJob(created.ID, "to be planned", func(j api.Job) bool { return j.State != "planning" })
}

// Job returns a job.
func (c Client) Job(id int64) api.Job {
	c.TB.Helper()
	return Call[api.Job](c, http.StatusOK, fmt.Sprintf("GET /v1/jobs/%d", id), nil)
}

// JobCommand is the route that starts, pauses, resumes or cancels a job.
func JobCommand(verb string, id int64) string { return fmt.Sprintf("POST /v1/jobs/%d/%s", id, verb) }

// Command starts, pauses, resumes or cancels a job.
func (c Client) Command(verb string, id int64) api.Job {
	c.TB.Helper()
	return Call[api.Job](c, http.StatusOK, JobCommand(verb, id), nil)
}

// AwaitJob waits until a job is as wanted.
func (c Client) AwaitJob(id int64, what string, wanted func(api.Job) bool) (j api.Job) {
	c.TB.Helper()
	Eventually(c.TB, "the job "+what, func() bool {
		j = c.Job(id)
		return wanted(j)
	})
	return j
}

// AwaitRest waits until a job has ended or paused.
func (c Client) AwaitRest(id int64) api.Job {
	c.TB.Helper()
	return c.AwaitJob(id, "to end or pause", func(j api.Job) bool { return j.State != "planning" && j.State != "running" })
}

// Finish starts a planned job, and waits until it has ended or paused.
func (c Client) Finish(id int64) api.Job {
	c.TB.Helper()
	c.Command("start", id)
	return c.AwaitRest(id)
}

// RunJob plans a job and finishes it.
func (c Client) RunJob(body any) api.Job {
	c.TB.Helper()
	return c.Finish(c.Plan(body).ID)
}

// Counts gives a job's state and its counts in one line.
func Counts(j api.Job) string {
	return fmt.Sprintf("%s: %d done, %d failed, %d skipped, %d pending", j.State, j.Done, j.Failed, j.Skipped, j.Pending)
}

// Results follows the cursors to the end.
func (c Client) Results(id int64, query string) (results []api.JobResult) {
	c.TB.Helper()
	for cursor := ""; ; {
		page := Call[api.JobResultPage](c, http.StatusOK, fmt.Sprintf("GET /v1/jobs/%d/letters?cursor=%s&%s", id, cursor, query), nil)
		results = append(results, page.Letters...)
		if cursor = page.Next; cursor == "" {
			return results
		}
	}
}

// Groups follows the cursors to the end.
func (c Client) Groups(query string) (groups []api.Group) {
	c.TB.Helper()
	for cursor := ""; ; {
		page := Call[api.GroupPage](c, http.StatusOK, "GET /v1/groups?cursor="+cursor+"&"+query, nil)
		groups = append(groups, page.Groups...)
		if cursor = page.Next; cursor == "" {
			return groups
		}
	}
}

// Audit returns the whole audit log, newest first.
func (c Client) Audit() (entries []api.AuditEntry) {
	c.TB.Helper()
	for cursor := ""; ; {
		page := Call[api.AuditPage](c, http.StatusOK, "GET /v1/audit?limit=3&cursor="+cursor, nil)
		entries = append(entries, page.Entries...)
		if cursor = page.Next; cursor == "" {
			return entries
		}
	}
}

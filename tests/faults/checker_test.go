//go:build real

package faults_test

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/internal/job"
	"github.com/redrive/redrive/internal/wire"
	"github.com/redrive/redrive/tests/rig"
)

type problem string

const (
	// lost was acknowledged, and is in neither the store nor the archive; or is marked as replayed, and never arrived.
	lost problem = "lost"
	// phantom was never sent, or was aborted.
	phantom problem = "phantom"
	altered problem = "altered"
	// duplicated is a second letter, send or alert that no fault explains.
	duplicated problem = "duplicated"
	stuck      problem = "stuck"
	// disordered was sent by a job before an earlier letter of its key.
	disordered problem = "disordered"
	// inconsistent is an index, a counter, a job's results or the audit log, or a crash of Redrive's own.
	inconsistent problem = "inconsistent"
)

type report struct {
	store                          string
	faults, acknowledged, arrivals int
	// calm counts the arrivals that no fault could have excused.
	calm int
	// repeats counts the sends that came again, by the fault that they trace to.
	repeats  map[string]int
	problems map[problem][]string
}

func (r *report) note(p problem, format string, args ...any) {
	r.problems[p] = append(r.problems[p], fmt.Sprintf(format, args...))
}

func (r *report) isClean() bool { return len(r.problems) == 0 }

func (r *report) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "seed %d, %s: %d faults, %d records acknowledged, %d sends received, %d of them outside any fault",
		*seed, r.store, r.faults, r.acknowledged, r.arrivals, r.calm)
	for _, p := range []problem{lost, phantom, altered, duplicated, stuck, disordered, inconsistent} {
		fmt.Fprintf(&text, "\n%s: %d %s", p, len(r.problems[p]), strings.Join(r.problems[p][:min(5, len(r.problems[p]))], "; "))
	}
	for _, name := range slices.Sorted(maps.Keys(r.repeats)) {
		fmt.Fprintf(&text, "\nsent again after %q: %d", name, r.repeats[name])
	}
	return text.String()
}

// line is what the checker reads of an export or an archive.
type line struct {
	ID        int64
	State     string
	Mark      any
	ChangedAt time.Time
	Link      *struct{}
	Key       *wire.Bytes
	Value     *wire.Bytes
	Headers   []struct {
		Name  string
		Value *wire.Bytes
	}
	Events []struct {
		Event string
		Job   struct{ Mark any }
	}
	Audit *struct {
		Action string
		Count  int
	}
}

// kept is what became of the letters of one record.
type kept struct {
	marks       []any
	inStore     int
	state       string
	job         any
	wasRestored bool
}

type checker struct {
	*world
	*report
	kept []kept
	// excused counts the repeats of each window and each election.
	excused         map[any]int
	purged, audited int
}

func newChecker(w *world, found *report) *checker {
	found.repeats = map[string]int{}
	return &checker{world: w, report: found, kept: make([]kept, len(w.records)), excused: map[any]int{}}
}

func (w *world) check(found *report) {
	c := newChecker(w, found)
	// The archive is read last, so that a letter which is purged meanwhile is in one or both.
	export, err := http.Get("http://" + w.processes[0].address + "/v1/export?state=all")
	require.NoError(w.t, err)
	defer export.Body.Close()
	require.Equal(w.t, http.StatusOK, export.StatusCode)
	c.read(export.Body, true)
	w.signalAll(syscall.SIGTERM)
	files, _ := filepath.Glob(filepath.Join(w.archive, "*.gz"))
	for _, name := range files {
		file, err := os.Open(name)
		require.NoError(w.t, err)
		unzipped, err := gzip.NewReader(file)
		require.NoError(w.t, err)
		c.read(unzipped, false)
		require.NoError(w.t, file.Close())
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	for n := range w.records {
		c.checkRecord(n)
		c.checkSends(n)
	}
	c.checkOrder()
	c.checkTheRest()
}

func (c *checker) read(lines io.Reader, isStore bool) {
	scanner := bufio.NewScanner(lines)
	scanner.Buffer(nil, 16<<20)
	for scanner.Scan() {
		var l line
		require.NoError(c.t, json.Unmarshal(scanner.Bytes(), &l, json.MatchCaseInsensitiveNames(true)))
		switch {
		case l.Audit != nil && l.Audit.Action == "purge":
			c.audited += l.Audit.Count
		case l.State == "purged":
			// The purge may have been on one primary, and its audit entry on another that was restored.
			if c.name != "cluster" || !c.isInARestore(l.ChangedAt) {
				c.purged++
			}
		case l.State != "":
			c.take(&l, isStore)
		}
	}
	require.NoError(c.t, scanner.Err())
}

func (c *checker) take(l *line, isStore bool) {
	r := &kgo.Record{Key: rig.Raw(l.Key), Value: rig.Raw(l.Value)}
	for _, h := range l.Headers {
		r.Headers = append(r.Headers, kgo.RecordHeader{Key: h.Name, Value: rig.Raw(h.Value)})
	}
	n := numberOf(r)
	if n < 0 || n >= len(c.kept) {
		c.note(phantom, "letter %d", l.ID)
		return
	}
	if !startsWith(r, message(n, c.get(n).origin)) {
		c.note(altered, "record %d, in letter %d", n, l.ID)
	}
	k := &c.kept[n]
	// A replay that comes back after its letter is purged makes another, which is linked to it.
	if l.Link == nil && !slices.Contains(k.marks, l.Mark) {
		k.marks = append(k.marks, l.Mark)
	}
	if isStore && l.Link == nil {
		k.inStore++
	}
	if isStore && k.state != "open" || k.state == "" {
		k.state = l.State
		for _, e := range l.Events {
			if e.Event == "replayed" {
				k.job = e.Job.Mark
			}
		}
	}
}

func (c *checker) faultsAround(at time.Time) []*window {
	return append(c.windows.around(at), c.kafka.windows.around(at)...)
}

func (c *checker) isInARestore(at time.Time) bool {
	return slices.ContainsFunc(c.faultsAround(at), func(w *window) bool { return w.name == restored })
}

func (c *checker) checkRecord(n int) {
	r, k := &c.records[n], &c.kept[n]
	if r.outcome == acknowledged {
		c.acknowledged++
	}
	k.wasRestored = slices.ContainsFunc(r.deliveries, func(d delivery) bool { return c.isInARestore(d.at) })
	wantedState := map[string]string{orders: "replayed", doomed: "open", missing: "open", small: "open", unreadable: "open"}[r.origin]
	switch {
	case k.state == "" && (r.outcome == acknowledged || len(r.deliveries) > 0):
		c.note(lost, "record %d is stored nowhere", n)
	case k.state == "":
	case r.outcome == aborted:
		c.note(phantom, "record %d was aborted", n)
	case k.state == "replayed" && len(r.deliveries) == 0:
		c.note(lost, "record %d is marked as replayed, and never arrived", n)
	// A restored store does not know the replays since its backup, so each that failed again is a letter of its own.
	case k.inStore > 1 && (r.origin != doomed || !k.wasRestored) || len(k.marks) > 1 && !k.wasRestored:
		c.note(duplicated, "record %d has %d letters", n, len(k.marks))
	case k.state == "replaying" || wantedState != "" && k.state != wantedState:
		c.note(stuck, "record %d, of %s, is %s", n, r.origin, k.state)
	}
}

// excuse returns a fault that was under way at a send. One fault repeats a batch at most, unless the store went back in time.
func (c *checker) excuse(sentAt time.Time) *window {
	for _, cause := range slices.Backward(c.faultsAround(sentAt)) {
		if c.excused[cause] < job.MaxBatch || cause.name == restored {
			c.excused[cause]++
			return cause
		}
	}
	return nil
}

// election is the start of one leader's time in a partition.
type election struct {
	origin    string
	partition int
	epoch     int32
}

// followsAnElection reports whether the leader may have stepped down before it confirmed the earlier send.
// Kafka gives a broker its partitions back some time after it has returned.
func (d delivery) followsAnElection(earlier delivery) bool {
	const retriedWithin = 20 * time.Second
	return d.epoch > earlier.epoch && d.at.Sub(earlier.at) < retriedWithin
}

// checkSends wants a fault behind every send that was repeated, and the same redrive-id on the repeat.
func (c *checker) checkSends(n int) {
	r, k := &c.records[n], &c.kept[n]
	c.arrivals += len(r.deliveries)
	slices.SortStableFunc(r.deliveries, func(a, b delivery) int { return a.at.Compare(b.at) })
	last := map[string]delivery{}
	for _, d := range r.deliveries {
		if !d.isExact {
			c.note(altered, "record %d, as it was sent", n)
		}
		if len(c.faultsAround(d.at)) == 0 {
			c.calm++
		}
		if earlier, isRepeat := last[d.replayID]; isRepeat {
			if cause := c.excuse(earlier.at); cause != nil {
				c.repeats[cause.name]++
			} else if moved := (election{r.origin, n % partitions, d.epoch}); d.followsAnElection(earlier) && c.excused[moved] < job.MaxBatch {
				c.excused[moved]++
				c.repeats["Kafka moved a leader"]++
			} else {
				c.note(duplicated, "record %d was sent at %s and at %s", n, earlier.at.Format(time.StampMilli), d.at.Format(time.StampMilli))
			}
		}
		last[d.replayID] = d
	}
	ids := slices.Sorted(maps.Keys(last))
	if extra := extraReplays(r, ids); extra > 0 && k.wasRestored {
		c.repeats[restored] += extra
	} else if extra > 0 {
		c.note(duplicated, "record %d was replayed as %v", n, ids)
	}
}

// extraReplays counts those beyond what a job or the rule may make. Once a letter is purged, each copy of a repeated send
// that fails is a letter of its own, and has the attempts that were left.
func extraReplays(r *numbered, ids []string) int {
	if r.origin != doomed {
		return len(ids) - 1
	}
	letters := map[string]bool{}
	for _, id := range ids {
		letters[strings.Split(id, "-")[0]] = true
	}
	forks := min(len(r.deliveries)-len(ids), len(letters)-1)
	return len(ids) - ruleAttempts - forks*(ruleAttempts-1)
}

// checkOrder looks at the records that were sent once, since the job that is recorded must then have sent them.
func (c *checker) checkOrder() {
	type line struct {
		job any
		key int
	}
	latest := map[line]int64{}
	for n, r := range c.records {
		if at := (line{c.kept[n].job, n % keys}); r.origin == orders && len(r.deliveries) == 1 && at.job != nil {
			if r.deliveries[0].offset < latest[at] {
				c.note(disordered, "record %d", n)
			}
			latest[at] = r.deliveries[0].offset
		}
	}
}

func (c *checker) checkTheRest() {
	if c.strangers > 0 {
		c.note(phantom, "the consumer got %d records with no number", c.strangers)
	}
	for _, group := range c.awaitedAlerts {
		notices := c.pager.noticesOf(group)
		for _, at := range notices[:max(0, len(notices)-1)] {
			if len(c.faultsAround(at)) == 0 {
				c.note(duplicated, "the alert about group %s", group)
			}
		}
	}
	if c.purged > c.audited {
		c.note(inconsistent, "%d letters are purged, and the audit log tells of %d", c.purged, c.audited)
	}
	if count := cmp.Or(int(c.wrongJobs.Load()), c.processes[0].crashes+c.processes[1].crashes, c.logged("panic"), c.logged("DATA RACE")); count > 0 {
		c.note(inconsistent, "%d jobs whose results do not add up, crashes, panics or data races", count)
	}
	output, err := exec.Command(c.processes[0].program, "check", "--deep", "--store", c.world.store.URL).CombinedOutput()
	if err != nil || !strings.Contains(string(output), "agree with all") {
		c.note(inconsistent, "%s", output)
	}
}

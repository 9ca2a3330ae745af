package store

import (
	"strconv"

	"github.com/redrive/redrive/internal/letter"
)

// These counters move with the letters, so that groups, trends and ages are read without reading any.
const (
	groupsTable  Table = "groups"
	trendsTable  Daily = "trends"
	returnsTable Table = "job-returns"
	// The days of open letters' failures are few enough to read whole. Hours are looked up within one.
	openDaysTable  Table = "open-days"
	openHoursTable Table = "open-hours"
)

// The fields that groupsTable has for each group. The first time is kept negated, so that it too only rises.
const (
	groupLetters   = " letters"
	groupReplays   = " replays"
	groupReturns   = " returns"
	groupFirstSeen = " -first"
	groupLastSeen  = " last"
)

// The series of trendsTable that are not groups.
const (
	FailuresSeries = "failures"
	ReplaysSeries  = "replays"
)

const (
	millisPerHour = 3_600_000
	hoursPerDay   = 24
)

// Hour counts from 1970.
type Hour int64

// HourOf returns the hour that an instant is in.
func HourOf(at letter.Instant) Hour { return Hour(max(at, 0) / millisPerHour) }

// Start is the hour's first instant.
func (h Hour) Start() letter.Instant { return letter.Instant(h * millisPerHour) }

func (h Hour) key() string { return strconv.FormatInt(int64(h), 10) }

func trendKey(series string, hour Hour) string { return series + " " + hour.key() }

func jobKey(job letter.Job) string { return strconv.FormatUint(job.Mark, 16) }

// tally sums a batch first, because its letters mostly share their groups and hours.
type tally struct {
	slots   map[groupHour]*slotTally
	open    map[Hour]int64
	events  map[letter.EventKind]int64
	returns map[letter.Job]int64
}

type groupHour struct {
	group string
	hour  Hour
}

type slotTally struct {
	letters, failures, replays, returns int64
	first, last                         letter.Instant
}

func newTally() tally {
	return tally{map[groupHour]*slotTally{}, map[Hour]int64{}, map[letter.EventKind]int64{}, map[letter.Job]int64{}}
}

func (t tally) slot(group string, at letter.Instant) *slotTally {
	key := groupHour{group, HourOf(at)}
	slot := t.slots[key]
	if slot == nil {
		slot = &slotTally{}
		t.slots[key] = slot
	}
	return slot
}

func (s *slotTally) fail(at letter.Instant, isNewToGroup bool) {
	if s.failures++; s.failures == 1 {
		s.first, s.last = at, at
	}
	if s.first, s.last = min(s.first, at), max(s.last, at); isNewToGroup {
		s.letters++
	}
}

func (t tally) insert(l *letter.Letter) {
	if l.State == letter.Purged {
		return
	}
	t.events[letter.EventFailed]++
	t.slot(l.Group, l.FailedAt).fail(l.FailedAt, true)
	if l.Link != nil {
		t.cameBack(l.Link.Group, l.Link.Job, l.FailedAt)
	}
	t.change(&letter.Status{Group: l.Group}, &l.Status, l.Events)
}

func (t tally) change(before, after *letter.Status, events []letter.Event) {
	if before.State == letter.Open {
		t.open[HourOf(before.FailedAt)]--
	}
	if after.State == letter.Open {
		t.open[HourOf(after.FailedAt)]++
	}
	for _, e := range events {
		switch t.events[e.Kind]++; e.Kind {
		case letter.EventReplayed:
			t.slot(before.Group, e.At).replays++
		case letter.EventReturned:
			t.cameBack(before.Group, e.Job, e.At)
			t.slot(after.Group, e.At).fail(e.At, after.Group != before.Group)
		default:
		}
	}
}

func (t tally) cameBack(group string, job letter.Job, at letter.Instant) {
	if group != "" {
		t.slot(group, at).returns++
	}
	if job != (letter.Job{}) {
		t.returns[job]++
	}
}

func (t tally) addTo(effects *Effects) {
	add := func(table Table, key string, n int64) {
		if n != 0 {
			effects.add(table, key, n)
		}
	}
	for key, slot := range t.slots {
		add(groupsTable, key.group+groupLetters, slot.letters)
		add(groupsTable, key.group+groupReplays, slot.replays)
		add(groupsTable, key.group+groupReturns, slot.returns)
		add(trendsTable.On(key.hour.Start()), trendKey(key.group, key.hour), slot.failures)
		add(trendsTable.On(key.hour.Start()), trendKey(FailuresSeries, key.hour), slot.failures)
		add(trendsTable.On(key.hour.Start()), trendKey(ReplaysSeries, key.hour), slot.replays)
		if slot.failures > 0 {
			effects.raise(groupsTable, key.group+groupFirstSeen, -int64(slot.first))
			effects.raise(groupsTable, key.group+groupLastSeen, int64(slot.last))
		}
	}
	for hour, n := range t.open {
		add(openHoursTable, hour.key(), n)
		add(openDaysTable, (hour - hour%hoursPerDay).key(), n)
	}
	for kind, n := range t.events {
		add(totalsTable, string(kind), n)
	}
	for job, n := range t.returns {
		add(returnsTable, jobKey(job), n)
	}
}

package storetest

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/store"
)

func (f *fixture) purge(l *letter.Letter) {
	require.NoError(f, UpdateOne(f.Context(), f.store, l, drop))
	require.NoError(f, UpdateOne(f.Context(), f.store, l, func(l *letter.Letter) error { return l.Purge(2) }))
}

func purgeKeepsSharedFramesAndTheIdentity(f *fixture) {
	var arrivals []*letter.Arrival
	for n := range 40 {
		a := Arrival(n)
		a.Failure.Stack = "a.B\n" + strings.Repeat("\tat a.B.c(B.java:1)\n", 50)
		arrivals = append(arrivals, a)
	}
	letters, _ := f.insert(arrivals...)
	archived := *letters[0]
	for _, l := range letters[:39] {
		f.purge(l)
	}
	assert.Equal(f, arrivals[39].Failure, f.get(letters[39].ID).Failure())
	f.purge(letters[39])
	_, err := f.store.Get(f.Context(), letters[0].ID)
	require.ErrorIs(f, err, letter.ErrPurged)
	_, isNew := f.insert(arrivals...)
	assert.NotContains(f, isNew, true)
	assert.Empty(f, f.list(store.Query{Select: letter.Selection{State: letter.AnyState}, Limit: 10}))
	assert.Empty(f, f.list(store.Query{Select: letter.Selection{State: letter.AnyState, Key: arrivals[0].Record.Key}, Limit: 10}))
	assert.Equal(f, 40, f.count(letter.Purged))

	isNew, err = f.store.Import(f.Context(), []*letter.Letter{&archived})
	require.NoError(f, err)
	assert.Equal(f, []bool{true}, isNew)
	assert.Equal(f, arrivals[0].Failure, f.get(letters[0].ID).Failure())
}

func importedLettersKeepTheirIDsWhereTheyCan(f *fixture) {
	source := f.insertPlain(0, 600)
	source = slices.DeleteFunc(source, func(l *letter.Letter) bool { return l.ID%7 < 3 })
	ids := letter.IDs(source)
	f.store = (&fixture{T: f.T, opener: f.create(f.T)}).open(f.shards)
	_, err := f.store.Import(f.Context(), source)
	require.NoError(f, err)
	assert.Equal(f, ids, letter.IDs(source))
	assert.ElementsMatch(f, ids, f.list(store.Query{Limit: 100}))
	assert.Equal(f, ids[:1], f.list(store.Query{Select: letter.Selection{Key: source[0].Record.Key}, Limit: 100}))

	clash := letter.New(Arrival(1000))
	clash.ID = ids[0]
	_, err = f.store.Import(f.Context(), []*letter.Letter{clash})
	require.NoError(f, err)
	assert.NotContains(f, ids, clash.ID)
	assert.Equal(f, source[0].Record, f.get(ids[0]).Record)
}

func groupsAndAgesFollowTheLetters(f *fixture) {
	start := letter.At(time.Date(2027, 1, 2, 0, 0, 0, 0, time.UTC))
	var arrivals []*letter.Arrival
	for n := range 48 {
		a := Arrival(n)
		a.FailedAt = start.Add(-time.Duration(n) * time.Hour)
		arrivals = append(arrivals, a)
	}
	letters, _ := f.insert(arrivals...)
	require.NoError(f, UpdateOne(f.Context(), f.store, letters[47], drop))

	groups, err := f.store.Groups(f.Context(), []string{"timeouts"})
	require.NoError(f, err)
	assert.Equal(f, []store.Group{{
		ID: "timeouts", Letters: 48, FirstSeen: arrivals[47].FailedAt, LastSeen: start,
		ByState: map[letter.State]int64{letter.Open: 47, letter.Replaying: 0, letter.Replayed: 0, letter.Dropped: 1},
	}}, groups)
	trends, err := f.store.Trends(f.Context(), start.Add(time.Hour), "timeouts")
	require.NoError(f, err)
	assert.Equal(f, append(slices.Repeat([]int64{1}, 23), 0), trends[0][:])
	for days, want := range []int64{1, 0} {
		require.NoError(f, f.store.ClearOldDays(f.Context(), start.Add(time.Duration(days)*24*time.Hour)))
		trends, err = f.store.Trends(f.Context(), start, "timeouts")
		require.NoError(f, err)
		assert.Equal(f, []int64{want, 1}, trends[0][22:])
	}
	oldest, err := f.store.OldestOpen(f.Context())
	require.NoError(f, err)
	assert.Equal(f, store.HourOf(arrivals[46].FailedAt), store.HourOf(*oldest))
}

func auditLogHasEachChangeOnceAndInOrder(f *fixture) {
	var want []string
	for i, l := range f.insertPlain(0, 25) {
		for range 2 {
			// The second is refused, and so leaves no entry.
			entry := &store.AuditEntry{At: letter.Instant(i), Action: fmt.Sprint("drop ", i)}
			require.NoError(f, f.store.Update(f.Context(), []*store.Change{{Letter: f.get(l.ID), Apply: drop, Audit: entry}}))
		}
		want = append(want, fmt.Sprint("drop ", i))
	}
	for _, oldestFirst := range []bool{true, false} {
		var got []string
		for cursor := ""; cursor != "" || got == nil; {
			page, err := f.store.AuditLog(f.Context(), cursor, 4, oldestFirst)
			require.NoError(f, err)
			require.NotEmpty(f, page.Entries)
			for _, entry := range page.Entries {
				got = append(got, entry.Action)
			}
			cursor = page.Next
		}
		assert.Equal(f, want, got)
		slices.Reverse(want)
	}
}

func listCanGoOnFromAnyLetter(f *fixture) {
	f.insertPlain(0, 40)
	for _, oldestFirst := range []bool{true, false} {
		query := store.Query{Limit: 25, OldestFirst: oldestFirst}
		all := f.list(query)
		page, err := f.store.List(f.Context(), query)
		require.NoError(f, err)
		for n := range page.Letters {
			query.Cursor, _ = page.CursorAt(n)
			assert.Equal(f, all[n:], f.list(query))
		}
	}
}

func listCanStartFromAnyTime(f *fixture) {
	listFrom := func(at letter.Instant) []letter.ID {
		cursor, err := f.store.CursorFrom(f.Context(), at)
		require.NoError(f, err)
		return f.list(store.Query{Limit: 200, OldestFirst: true, Cursor: cursor})
	}
	assert.Empty(f, listFrom(0))
	var letters []*letter.Letter
	for _, count := range []int{1, 15, 1, 238, 1, 1, 50} {
		letters = append(letters, f.insertPlain(len(letters), count)...)
		require.Eventually(f, func() bool { return letter.At(time.Now()) > letters[len(letters)-1].CreatedAt }, time.Minute, time.Millisecond)
	}
	times := map[letter.Instant]bool{letter.At(time.Now().Add(time.Hour)): true}
	for _, l := range letters {
		times[l.CreatedAt] = true
	}
	for at := range times {
		later := slices.DeleteFunc(slices.Clone(letters), func(l *letter.Letter) bool { return l.CreatedAt < at })
		assert.ElementsMatch(f, letter.IDs(later), listFrom(at))
	}
}

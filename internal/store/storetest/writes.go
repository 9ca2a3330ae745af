package storetest

import (
	"bytes"
	"crypto/rand"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/store"
	"github.com/redrive/redrive/tests/property"
)

var longFrames = strings.Repeat("\tat shop.Billing.charge(Billing.java:7)\n", 10)

func anyLetterComesBackTheSame(f *fixture) {
	tracePart := rapid.OneOf(rapid.SampledFrom([]string{longFrames, "\n", "\r\n", "\t", " ", "\x00", "\xff", "Caused by: x\n"}), rapid.String())
	rapid.Check(f.T, func(t *rapid.T) {
		a := Arrival(0)
		a.Identity, a.Record = letter.PushIdentity(""), property.Records().Draw(t, "record")
		a.Failure = letter.Failure{
			Type: rapid.String().Draw(t, "type"), Message: string(rapid.SliceOf(rapid.Byte()).Draw(t, "message")),
			Stack: strings.Join(rapid.SliceOfN(tracePart, 0, 8).Draw(t, "trace"), ""),
		}
		for range rapid.IntRange(0, 2).Draw(t, "headers with the trace") {
			a.Record.Headers = append(a.Record.Headers, letter.Header{Name: "trace", Value: []byte(a.Failure.Stack)})
		}
		inserted, _ := f.insert(a)

		loaded := f.get(inserted[0].ID)
		require.True(t, loaded.Record.Equal(a.Record), "got %#v", loaded.Record)
		loaded.Record = a.Record
		require.Equal(t, inserted[0], loaded)
	})
}

func largeLetterAndLargeBatch(f *fixture) {
	a := Arrival(0)
	a.Record.Value = make([]byte, 12<<20)
	_, _ = rand.Read(a.Record.Value)
	large, _ := f.insert(a)
	assert.True(f, f.get(large[0].ID).Record.Equal(a.Record))

	letters := f.insertPlain(1, store.MaxWrite+10)
	changes := make([]*store.Change, len(letters))
	for i, l := range letters {
		changes[i] = &store.Change{Letter: l, Apply: drop}
	}
	require.NoError(f, f.store.Update(f.Context(), changes))
	assert.Equal(f, len(letters), f.count(letter.Dropped))
	assert.Equal(f, letter.IDs(large), f.list(store.Query{Limit: 1000}))
	assert.Len(f, f.list(store.Query{Select: letter.Selection{State: letter.Dropped}, Limit: 1000}), len(letters))
}

func anIdentityMakesOneLetter(f *fixture) {
	first := f.insertPlain(0, 1)[0]
	require.NoError(f, UpdateOne(f.Context(), f.store, first, drop))

	letters, isNew := f.insert(Arrival(1), Arrival(0), Arrival(1), Arrival(2))
	assert.Equal(f, []bool{true, false, false, true}, isNew)
	assert.Equal(f, first.ID, letters[1].ID)
	assert.Equal(f, letters[0].ID, letters[2].ID)
	assert.Equal(f, first, f.get(first.ID), "reading a record again changes nothing")
	assert.Equal(f, 2, f.count(letter.Open))
}

func racingInsertsMakeOneLetter(f *fixture) {
	other := *f
	other.store = f.open(1)
	var racing sync.WaitGroup
	ids := make([][]letter.ID, 8)
	for i := range ids {
		racing.Go(func() { ids[i] = letter.IDs([]*fixture{f, &other}[i%2].insertPlain(0, 50)) })
	}
	racing.Wait()
	assert.Equal(f, slices.Repeat(ids[:1], len(ids)), ids)
	assert.Equal(f, 50, f.count(letter.Open))
}

func oneOfManyClaimsWins(f *fixture) {
	id := f.insertPlain(0, 1)[0].ID
	results := make([]error, 20)
	var racing sync.WaitGroup
	copies := make([]*letter.Letter, len(results))
	for i := range copies {
		copies[i] = f.get(id)
	}
	for i, l := range copies {
		racing.Go(func() {
			lease := letter.NewLease(letter.Action{}, l.Origin.Place, time.Minute)
			results[i] = UpdateOne(f.Context(), f.store, l, func(l *letter.Letter) error { return l.Claim(lease, false) })
		})
	}
	racing.Wait()
	losses := slices.DeleteFunc(results, func(err error) bool { return err == nil })
	require.Len(f, losses, 19)
	for _, err := range losses {
		require.ErrorIs(f, err, letter.ErrWrongState)
	}
	assert.Equal(f, []int{0, 1}, []int{f.count(letter.Open), f.count(letter.Replaying)})
}

func staleLetterIsChangedAsItNowIs(f *fixture) {
	letters := f.insertPlain(0, 3)
	require.NoError(f, UpdateOne(f.Context(), f.store, f.get(letters[1].ID), drop))

	restore := func(l *letter.Letter) error { return l.Restore(letter.Action{At: 2}) }
	changes := []*store.Change{
		{Letter: letters[0], Apply: drop},
		{Letter: letters[1], Apply: drop},
		{Letter: letters[2], Apply: drop},
		{Letter: letters[2], Apply: restore},
	}
	require.NoError(f, f.store.Update(f.Context(), changes))
	for _, i := range []int{0, 2, 3} {
		require.NoError(f, changes[i].Err)
	}
	require.ErrorIs(f, changes[1].Err, letter.ErrWrongState)
	assert.Len(f, f.get(letters[1].ID).Events, 1)
	assert.Equal(f, f.get(letters[2].ID), changes[3].Letter)
	assert.Equal(f, []letter.ID{letters[2].ID}, f.list(store.Query{Limit: 10}))
}

func returnIsFoundByItsIdentity(f *fixture) {
	first := Arrival(0)
	first.Failure.Stack = "first\n" + longFrames
	first.Record.Headers = []letter.Header{{Name: "trace", Value: []byte(first.Failure.Stack)}}
	letters, _ := f.insert(first)

	returned := Arrival(1)
	returned.Failure.Stack, returned.Group = "second\n"+longFrames+"\tat more\n", "others"
	require.NoError(f, UpdateOne(f.Context(), f.store, letters[0], func(l *letter.Letter) error { return l.Return(returned, 1, 5) }))

	landing := letter.LandingIdentity(returned.Origin.Place)
	found, err := f.store.Find(f.Context(), []letter.Identity{first.Identity, returned.Identity, landing, Arrival(2).Identity})
	require.NoError(f, err)
	id := letters[0].ID
	assert.Equal(f, map[letter.Identity]letter.ID{first.Identity: id, returned.Identity: id, landing: id}, found)
	assert.Equal(f, []letter.Failure{first.Failure, returned.Failure}, f.get(id).Failures)
	assert.Equal(f, first.Record, f.get(id).Record)
	assert.Empty(f, f.list(store.Query{Select: letter.Selection{Group: "timeouts"}, Limit: 10}))
	assert.Len(f, f.list(store.Query{Select: letter.Selection{Group: "others"}, Limit: 10}), 1)
}

func secondProcessSeesTheSameStore(f *fixture) {
	ctx := f.Context()
	letters := f.insertPlain(0, 40)
	require.NoError(f, f.store.SavePositions(ctx, map[string]letter.Position{"a": {Offset: 1}, "b": {Offset: 2}}))
	require.NoError(f, f.store.SavePositions(ctx, map[string]letter.Position{"a": {Offset: 1<<62 + 1, Expired: 3}}))
	require.NoError(f, f.store.Write(ctx, func(w *store.Writes) { w.Put(store.Notes, "note", "text") }))
	require.NoError(f, f.store.CountPoisoned(ctx))
	id, era, err := f.store.Identify(ctx)
	require.NoError(f, err)

	// The number of shards is the store's, whatever a later process asks for.
	f.store = f.open(5)
	sameID, sameEra, err := f.store.Identify(ctx)
	require.NoError(f, err)
	assert.Equal(f, []string{id, era}, []string{sameID, sameEra})
	for _, l := range letters {
		assert.Equal(f, l, f.get(l.ID))
	}
	positions, err := f.store.Positions(ctx)
	require.NoError(f, err)
	assert.Equal(f, map[string]letter.Position{"a": {Offset: 1<<62 + 1, Expired: 3}, "b": {Offset: 2}}, positions)
	note, err := store.Document[string](ctx, f.store, store.Notes, "note")
	require.NoError(f, err)
	assert.Equal(f, "text", note)
	totals, err := f.store.Totals(ctx)
	require.NoError(f, err)
	assert.Equal(f, store.Totals{Events: map[letter.EventKind]int64{letter.EventFailed: 40}, Poisoned: 1}, totals)
}

func pageOfLargeLettersEndsEarly(f *fixture) {
	for n := range 10 {
		a := Arrival(n)
		a.Record.Value = bytes.Repeat([]byte{'x'}, 4<<20)
		f.insert(a)
	}
	query := store.Query{Limit: 100, Part: store.Whole}
	page, err := f.store.List(f.Context(), query)
	require.NoError(f, err)
	assert.Len(f, page.Letters, 4)
	assert.Len(f, f.list(query), 10)
}

func letterWithAUUIDHasTwoIdentities(f *fixture) {
	letters := []*letter.Letter{letter.New(Arrival(0)), letter.New(Arrival(1)), letter.New(Arrival(2))}
	letters[1].UUID, letters[2].UUID = "uuid", "uuid"
	packed, err := store.Pack(letters)
	require.NoError(f, err)
	isNew, err := f.store.Insert(f.Context(), packed)
	require.NoError(f, err)
	assert.Equal(f, []bool{true, true, false}, isNew)

	found, err := f.store.Find(f.Context(), []letter.Identity{letter.UUIDIdentity("uuid"), letters[1].Identity, letters[2].Identity})
	require.NoError(f, err)
	assert.Equal(f, map[letter.Identity]letter.ID{letter.UUIDIdentity("uuid"): letters[1].ID, letters[1].Identity: letters[1].ID}, found)
}

func racingEditsOfANoteAreAllKept(f *fixture) {
	var racing sync.WaitGroup
	for range 20 {
		racing.Go(func() {
			_, err := store.EditNote(f.Context(), f.store, "count", func(n *int) bool {
				*n++
				return true
			})
			assert.NoError(f, err)
		})
	}
	racing.Wait()
	count, err := store.Document[int](f.Context(), f.store, store.Notes, "count")
	require.NoError(f, err)
	assert.Equal(f, 20, count)
}

package storetest

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/store"
)

// listsAndCountsAgreeWithTheLetters compares the store with a slice, through random inserts and changes.
func listsAndCountsAgreeWithTheLetters(f *fixture) {
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // Seeded on purpose.
	pick := func(names ...string) string { return names[random.IntN(len(names))] }
	var model []*letter.Letter

	for range 12 {
		arrivals := make([]*letter.Arrival, []int{1, 3, 70, 300}[random.IntN(4)])
		for i := range arrivals {
			a := Arrival(len(model) + i)
			a.Source.Topic, a.Origin.Topic, a.Group = pick("a.DLT", "b.DLT", ""), pick("a", "a b", ""), pick("g", "h", "h", "h")
			a.Origin.Service, a.Origin.Endpoint = pick("billing", "email"), pick("default", "eu")
			a.Record.Key = [][]byte{nil, {}, []byte("hot"), fmt.Append(nil, random.IntN(20))}[random.IntN(4)]
			arrivals[i] = a
		}
		inserted, _ := f.insert(arrivals...)
		model = append(model, inserted...)

		changes := make([]*store.Change, len(model))
		share := random.Float64()
		for i, l := range model {
			state := letter.States[random.IntN(len(letter.States))]
			changes[i] = &store.Change{Letter: l, Apply: func(l *letter.Letter) error { l.State = state; return nil }}
			if random.Float64() > share {
				changes[i].Apply = func(*letter.Letter) error { return letter.ErrWrongState }
			}
		}
		require.NoError(f, f.store.Update(f.Context(), changes))
		for i, change := range changes {
			model[i] = change.Letter
		}
		slices.SortFunc(model, func(a, b *letter.Letter) int {
			return cmp.Or(cmp.Compare(a.CreatedAt, b.CreatedAt), cmp.Compare(a.ID, b.ID))
		})

		for range 6 {
			s := letter.Selection{
				State:  letter.State(pick("", "all", "all", "replayed", "dropped")),
				Source: pick("", "", "a.DLT"), Topic: pick("", "", "a", "a b"), Group: pick("", "", "g"),
				Service: pick("", "", "email"), Endpoint: pick("", "", "eu"),
				Key:   [][]byte{nil, nil, nil, {}, []byte("hot"), []byte("7")}[random.IntN(6)],
				Since: new(letter.Instant(random.IntN(len(model)) / 4)), Until: new(letter.Instant(len(model) - random.IntN(3))),
			}
			query := store.Query{Select: s, Limit: []int{7, 50, 1000}[random.IntN(3)], OldestFirst: random.IntN(2) == 0, Part: store.Whole}
			want := letter.IDs(slices.DeleteFunc(slices.Clone(model), func(l *letter.Letter) bool { return !s.Matches(l) }))
			if !query.OldestFirst {
				slices.Reverse(want)
			}
			require.Equal(f, want, f.list(query), "%+v", query)
		}
		requireCounts(f, model)
	}
}

func requireCounts(f *fixture, model []*letter.Letter) {
	for _, field := range []letter.Field{letter.ByState, letter.BySource, letter.ByTopic, letter.ByGroup} {
		want := map[letter.Index]int64{}
		for _, l := range model {
			for _, index := range l.Indexes() {
				if index.Field == field {
					want[index]++
				}
			}
		}
		counts, err := f.store.Counts(f.Context(), field, letter.States...)
		require.NoError(f, err)
		require.Equal(f, want, counts)
	}
}

func pagingIsNotDisturbedByChanges(f *fixture) {
	f.insertPlain(0, 30)
	want := f.list(store.Query{Limit: 100})

	var got []letter.ID
	for query := (store.Query{Limit: 10}); ; {
		page, err := f.store.List(f.Context(), query)
		require.NoError(f, err)
		require.Len(f, page.Letters, 10, "the last page says that it is the last")
		got = append(got, letter.IDs(page.Letters)...)
		if query.Cursor = page.Next; page.Next == "" {
			break
		}
		f.insertPlain(100*len(got), 20)
		require.NoError(f, UpdateOne(f.Context(), f.store, page.Letters[9], drop))
	}
	assert.Equal(f, want, got)
}

func unknownIDsAndForeignCursorsAreRefused(f *fixture) {
	known := f.insertPlain(0, 1)[0].ID
	for _, id := range []letter.ID{-1, 0, known + 1, known + 1<<44, 1<<53 - 1} {
		_, err := f.store.Get(f.Context(), id)
		require.ErrorIs(f, err, letter.ErrNotFound)
	}
	for _, cursor := range []string{"!", "AAAA", "_____________w"} {
		_, err := f.store.List(f.Context(), store.Query{Limit: 1, Cursor: cursor})
		require.ErrorIs(f, err, store.ErrBadCursor)
	}
}

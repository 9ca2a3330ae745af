package storetest

import (
	"bytes"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/store"
)

type textSieve string

func (s textSieve) Wants(text []byte) bool   { return bytes.Contains(text, []byte(s)) }
func (textSieve) Keeps(r letter.Record) bool { return string(r.Key) == "opaque" }

func noise(size int) []byte {
	value := make([]byte, size)
	_, _ = rand.Read(value)
	return value
}

func sieveKeepsWhatHasItsText(f *fixture) {
	const text, others = "original-offset", 400
	var wanted []letter.ID
	for i, change := range []func(*letter.Arrival){
		func(a *letter.Arrival) { a.Record.Key = []byte(text) },
		func(a *letter.Arrival) { a.Record.Value = []byte("an " + text) },
		func(a *letter.Arrival) { a.Record.Headers = []letter.Header{{Name: "kafka_dlt-" + text}} },
		func(a *letter.Arrival) { a.Failure.Message = text },
		func(a *letter.Arrival) { a.Failure.Stack = strings.Repeat("\tat a.B\n", 40) + "\tat " + text },
		func(a *letter.Arrival) { a.Failure.Stack = strings.Repeat("\tat a.B\n", 40) + text },
		func(a *letter.Arrival) { a.Record.Key = []byte("opaque") },
		func(a *letter.Arrival) { a.Record.Value = noise(store.SmallBody) },
	} {
		f.insertPlain(100*(i+1), others/8)
		a := Arrival(i)
		change(a)
		letters, _ := f.insert(a)
		wanted = append(wanted, letters[0].ID)
	}
	found := f.list(store.Query{Sieve: textSieve(text), Limit: 1000})
	require.Subset(f, found, wanted)
	require.Less(f, len(found), others/10)
}

func bodyCanGrowLargeAndBePurged(f *fixture) {
	l, edit := f.insertPlain(0, 1)[0], letter.Record{Value: noise(2 * store.SmallBody)}
	require.NoError(f, UpdateOne(f.Context(), f.store, l, func(l *letter.Letter) error {
		l.AddEdit(&edit)
		return l.Drop(letter.Action{At: 1})
	}))
	require.Equal(f, []letter.Record{edit}, f.get(l.ID).Edits)
	require.NoError(f, UpdateOne(f.Context(), f.store, l, func(l *letter.Letter) error { return l.Purge(2) }))
	_, err := f.store.Get(f.Context(), l.ID)
	require.ErrorIs(f, err, letter.ErrPurged)
}

func purgeUnderAReaderIsNoDamage(f *fixture) {
	arrivals := make([]*letter.Arrival, 40)
	for n := range arrivals {
		arrivals[n] = Arrival(n)
		arrivals[n].Record.Value, arrivals[n].Failure.Stack = noise(2*store.SmallBody), strings.Repeat("\tat a.B\n", 40+n)
	}
	letters, _ := f.insert(arrivals...)
	ids := letter.IDs(letters)
	var purging errgroup.Group
	purging.Go(func() (err error) {
		for _, l := range letters {
			err = errors.Join(err, UpdateOne(f.Context(), f.store, l, func(l *letter.Letter) error { return errors.Join(l.Drop(letter.Action{At: 1}), l.Purge(2)) }))
		}
		return err
	})
	deadline := time.Now().Add(time.Minute)
	for left := len(ids); left > 0 && time.Now().Before(deadline); {
		found, err := f.store.Load(f.Context(), ids, store.Whole)
		require.NoError(f, err)
		for _, l := range found {
			require.False(f, l.Damaged, l.Problem)
		}
		left = len(found)
	}
	require.NoError(f, purging.Wait())
}

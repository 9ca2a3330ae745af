package letter_test

import (
	"encoding/hex"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/tests/property"
)

var (
	orders = letter.InTopic("default", "orders")
	landed = letter.Place{Endpoint: "default", Topic: "orders", Partition: 2, Offset: 900}
)

func arrival() *letter.Arrival {
	return &letter.Arrival{
		Identity: letter.PushIdentity(""),
		Record:   letter.Record{Key: []byte("k"), Value: []byte("v")},
		Source:   letter.Place{Endpoint: "default", Topic: "orders.DLT"},
		Origin:   letter.Origin{Place: letter.Place{Endpoint: "default", Topic: "orders", Partition: 2, Offset: 305}, Service: "billing"},
	}
}

func claim(t require.TestingT, l *letter.Letter, to letter.Place) letter.Lease {
	lease := letter.NewLease(letter.Action{At: 1000, By: "on-call"}, to, time.Minute)
	require.NoError(t, l.Claim(lease, false))
	return lease
}

func TestOnlyTheDocumentedTransitionsAreAllowed(t *testing.T) {
	lease := letter.NewLease(letter.Action{}, orders, time.Minute)
	moves := map[string]func(*letter.Letter) error{
		"claim":   func(l *letter.Letter) error { return l.Claim(lease, false) },
		"force":   func(l *letter.Letter) error { return l.Claim(lease, true) },
		"confirm": func(l *letter.Letter) error { return l.Confirm(lease.Token, landed, 1) },
		"fail":    func(l *letter.Letter) error { return l.Fail(lease.Token, "down", 1) },
		"reclaim": func(l *letter.Letter) error { return l.Reclaim(lease.Until + 1) },
		"return":  func(l *letter.Letter) error { return l.Return(arrival(), 1, 1) },
		"drop":    func(l *letter.Letter) error { return l.Drop(letter.Action{}) },
		"restore": func(l *letter.Letter) error { return l.Restore(letter.Action{}) },
	}
	for from, c := range map[letter.State]struct {
		path    []string
		allowed map[string]letter.State
	}{
		letter.Open:      {nil, map[string]letter.State{"claim": letter.Replaying, "force": letter.Replaying, "return": letter.Open, "drop": letter.Dropped}},
		letter.Replaying: {[]string{"claim"}, map[string]letter.State{"confirm": letter.Replayed, "fail": letter.Open, "reclaim": letter.Open, "return": letter.Open}},
		letter.Replayed:  {[]string{"claim", "confirm"}, map[string]letter.State{"force": letter.Replaying, "return": letter.Open}},
		letter.Dropped:   {[]string{"drop"}, map[string]letter.State{"restore": letter.Open, "return": letter.Dropped}},
	} {
		for name, move := range moves {
			l := letter.New(arrival())
			for _, step := range c.path {
				require.NoError(t, moves[step](l))
			}
			before := *l
			err := move(l)
			if to, allowed := c.allowed[name]; allowed {
				require.NoError(t, err, "%s when %s", name, from)
				assert.Equal(t, to, l.State, "%s when %s", name, from)
			} else {
				require.Error(t, err, "%s when %s", name, from)
				assert.Equal(t, before, *l, "%s when %s", name, from)
			}
		}
	}
}

func TestALeaseThatRanOutChangesNothing(t *testing.T) {
	l := letter.New(arrival())
	lease := claim(t, l, orders)
	require.ErrorIs(t, l.Reclaim(lease.Until), letter.ErrWrongState)
	require.ErrorIs(t, l.Confirm(lease.Token, landed, lease.Until+1), letter.ErrLeaseLost)

	require.NoError(t, l.Reclaim(lease.Until+1))
	claim(t, l, orders)
	require.ErrorIs(t, l.Confirm(lease.Token, landed, 1001), letter.ErrLeaseLost, "not even with a slow clock")
	require.ErrorIs(t, l.Fail(lease.Token, "", 1001), letter.ErrLeaseLost)
}

func TestTheReplayNumberAdvancesOnlyWhenTheMessageIsANewOne(t *testing.T) {
	l := letter.New(arrival())
	require.NoError(t, l.Fail(claim(t, l, orders).Token, "timeout", 1001))
	require.NoError(t, l.Reclaim(claim(t, l, orders).Until+1))
	lease := claim(t, l, orders)
	assert.Equal(t, 1, l.ReplayID().Number, "timeouts keep the number")

	require.NoError(t, l.Fail(lease.Token, "timeout", 1001))
	lease = claim(t, l, letter.InTopic("default", "orders-v2"))
	assert.Equal(t, 2, l.ReplayID().Number, "another destination")

	require.NoError(t, l.Return(arrival(), 2, 1002))
	require.ErrorIs(t, l.Confirm(lease.Token, landed, 1003), letter.ErrLeaseLost, "a late confirmation does not close it")
	assert.Equal(t, []int{3, 1}, []int{l.ReplayID().Number, l.Replays}, "a return")

	require.NoError(t, l.Confirm(claim(t, l, orders).Token, landed, 1004))
	require.NoError(t, l.Return(arrival(), 3, 1005))
	require.NoError(t, l.Return(arrival(), 3, 1006))
	assert.Equal(t, []int{4, 2}, []int{l.ReplayID().Number, l.Replays}, "a confirmation and its returns count once")
}

func TestALateReturnDoesNotUndoTheReplayAfterIt(t *testing.T) {
	l := letter.New(arrival())
	require.NoError(t, l.Confirm(claim(t, l, orders).Token, landed, 1001))
	require.NoError(t, l.Return(arrival(), 1, 1002))
	lease := claim(t, l, orders)
	require.NoError(t, l.Return(arrival(), 1, 1003))
	require.NoError(t, l.Confirm(lease.Token, landed, 1004))
	assert.Equal(t, 2, l.Replays)
}

func TestAConsumerInALoopCannotMakeOneLetterHuge(t *testing.T) {
	l := letter.New(arrival())
	for n := 0; l.IsReturn(arrival(), 1); n++ {
		a := arrival()
		a.Failure.Message = fmt.Sprintf("%010d", n)
		require.NoError(t, l.Return(a, 1, 1))
		require.LessOrEqual(t, len(l.Events), 1000)
	}
	assert.Greater(t, l.Size, 9000, "pages are bounded by this")
}

func TestOnlyTheSameMessageInTheSameServiceIsAReturn(t *testing.T) {
	for name, c := range map[string]struct {
		change   func(*letter.Arrival)
		isReturn bool
	}{
		"a duplicate at another offset": {func(*letter.Arrival) {}, true},
		"its key lost":                  {func(a *letter.Arrival) { a.Record.Key = nil }, true},
		"a part of the record":          {func(a *letter.Arrival) { a.Origin.Place, a.Record.Value = landed, []byte("item") }, false},
		"another service":               {func(a *letter.Arrival) { a.Origin.Place, a.Origin.Service = landed, "email" }, false},
		"passed on to another topic":    {func(a *letter.Arrival) { a.Origin.Topic = "invoices" }, false},
		"on another endpoint":           {func(a *letter.Arrival) { a.Origin.Endpoint = "eu" }, false},
		"another value":                 {func(a *letter.Arrival) { a.Record.Value = []byte("w") }, false},
		"another key":                   {func(a *letter.Arrival) { a.Record.Key = []byte("j") }, false},
	} {
		l := letter.New(arrival())
		require.NoError(t, l.Confirm(claim(t, l, orders).Token, landed, 1001))
		a := arrival()
		c.change(a)
		assert.Equal(t, c.isReturn, l.IsReturn(a, 1), name)
	}

	first, second := arrival(), arrival()
	first.Origin.Service, second.Origin.Service = "", ""
	assert.True(t, letter.New(first).IsReturn(second, 1))
	second.Source.Topic = "email.DLT"
	assert.False(t, letter.New(first).IsReturn(second, 1), "nameless consumers with different dead-letter topics")
}

func TestAHeaderFromBeforeARestoreNamesNoOtherLetter(t *testing.T) {
	lost, successor := letter.New(arrival()), letter.New(arrival())
	lost.ID, successor.ID = 42, 42
	a := arrival()
	a.Record.Headers = []letter.Header{{Name: "redrive-id", Value: []byte(lost.ReplayID().String())}}

	number, found := lost.ReplayBehind(a)
	assert.True(t, found)
	assert.Equal(t, 1, number)
	_, found = successor.ReplayBehind(a)
	assert.False(t, found)
}

func TestMalformedReplayIDsAreIgnored(t *testing.T) {
	for _, value := range []string{"", "42", "42-ab", "x-ab-1", "42-zz-1", "42-ab-0", "42-ab--1", "99999999999999999-ab-1", "42-ab-99999999999"} {
		_, found := letter.Record{Headers: []letter.Header{{Name: "redrive-id", Value: []byte(value)}}}.ReplayID()
		assert.False(t, found, value)
	}
}

func TestAnyHistoryKeepsTheLetterConsistent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := letter.New(arrival())
		leases := []letter.Lease{{}}
		arrived := map[int]bool{}
		someLease := func() letter.Lease { return rapid.SampledFrom(leases).Draw(t, "lease") }
		t.Repeat(map[string]func(*rapid.T){
			"claim": func(t *rapid.T) {
				lease := letter.NewLease(letter.Action{}, letter.InTopic("default", rapid.SampledFrom([]string{"a", "b"}).Draw(t, "to")), time.Minute)
				if l.Claim(lease, rapid.Bool().Draw(t, "force")) == nil {
					require.False(t, arrived[l.ReplayNumber], "a consumer would discard this replay as a duplicate")
					leases = append(leases, lease)
				}
			},
			"confirm": func(*rapid.T) {
				if number := l.ReplayNumber; l.Confirm(someLease().Token, landed, 1) == nil {
					arrived[number] = true
				}
			},
			"return": func(t *rapid.T) {
				number, a := rapid.IntRange(1, l.ReplayNumber).Draw(t, "number"), arrival()
				require.NoError(t, l.Return(a, number, 1))
				require.ErrorIs(t, l.Return(a, number, 1), letter.ErrAlreadyJoined)
				arrived[number] = true
			},
			"other": func(t *rapid.T) {
				before := l.State
				err := rapid.SampledFrom([]func() error{
					func() error { return l.Fail(someLease().Token, "", 1) },
					func() error { return l.Reclaim(1 << 40) },
					func() error { return l.Drop(letter.Action{}) },
					func() error { return l.Restore(letter.Action{}) },
				}).Draw(t, "move")()
				require.Equal(t, errors.Is(err, letter.ErrWrongState) || errors.Is(err, letter.ErrLeaseLost), before == l.State)
			},
			"": func(t *rapid.T) {
				require.Equal(t, l.State == letter.Replaying, l.Lease != nil)
				require.Len(t, arrived, l.Replays)
			},
		})
	})
}

func TestIdentityTellsAnyTwoRecordsApart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a := property.Records().Draw(t, "a")
		b := rapid.OneOf(rapid.Just(a), property.Records(), rapid.Just(letter.Record{Key: a.Value, Value: a.Key, Headers: a.Headers})).Draw(t, "b")
		require.Equal(t, a.Equal(b), letter.KafkaIdentity(landed, 1, a) == letter.KafkaIdentity(landed, 1, b))
		require.NotEqual(t, letter.KafkaIdentity(landed, 1, a), letter.KafkaIdentity(landed, 2, a))
		require.NotEqual(t, letter.KafkaIdentity(landed, 1, a), letter.KafkaIdentity(orders, 1, a))
	})
}

// Another result would store every record of every user a second time.
func TestIdentityNeverChanges(t *testing.T) {
	identity := letter.KafkaIdentity(landed, 1798873198000, letter.Record{
		Value: make([]byte, 600), Headers: []letter.Header{{Name: "a", Value: []byte{}}, {Name: "b"}},
	})
	assert.Equal(t, "7184f0e2394732efdf159bb5d03f2f90", hex.EncodeToString(identity[:]))
}

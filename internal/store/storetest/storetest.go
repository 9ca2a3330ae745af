// Package storetest is the contract that every store must keep.
package storetest

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/store"
)

// Create makes an empty store, and returns a function that opens it, as each new process would.
// The number of shards applies when it is first opened.
type Create func(t *testing.T) (open func(shards int) (*store.Repository, error))

// Run runs the contract with 1 and with 16 shards.
func Run(t *testing.T, create Create) {
	for name, test := range map[string]func(*fixture){
		"any letter comes back the same":                    anyLetterComesBackTheSame,
		"a large letter and a large batch":                  largeLetterAndLargeBatch,
		"an identity makes one letter":                      anIdentityMakesOneLetter,
		"racing inserts make one letter":                    racingInsertsMakeOneLetter,
		"one of many claims wins":                           oneOfManyClaimsWins,
		"a stale letter is changed as it now is":            staleLetterIsChangedAsItNowIs,
		"a return is found by its identity":                 returnIsFoundByItsIdentity,
		"lists and counts agree with the letters":           listsAndCountsAgreeWithTheLetters,
		"paging is not disturbed by changes":                pagingIsNotDisturbedByChanges,
		"a page of large letters ends early":                pageOfLargeLettersEndsEarly,
		"a letter with a UUID has two identities":           letterWithAUUIDHasTwoIdentities,
		"racing edits of a note are all kept":               racingEditsOfANoteAreAllKept,
		"a purge keeps shared frames and the identity":      purgeKeepsSharedFramesAndTheIdentity,
		"imported letters keep their ids where they can":    importedLettersKeepTheirIDsWhereTheyCan,
		"groups and ages follow the letters":                groupsAndAgesFollowTheLetters,
		"the audit log has each change once and in order":   auditLogHasEachChangeOnceAndInOrder,
		"a list can go on from any letter":                  listCanGoOnFromAnyLetter,
		"a list can start from any time":                    listCanStartFromAnyTime,
		"a sieve keeps what has its text, wherever that is": sieveKeepsWhatHasItsText,
		"a body can grow large, and be purged":              bodyCanGrowLargeAndBePurged,
		"a purge under a reader is no damage":               purgeUnderAReaderIsNoDamage,
		"a second process sees the same store":              secondProcessSeesTheSameStore,
		"unknown ids and foreign cursors are refused":       unknownIDsAndForeignCursorsAreRefused,
	} {
		for shardsName, shards := range map[string]int{"1 shard": 1, "16 shards": 16} {
			t.Run(name+"/"+shardsName, func(t *testing.T) {
				t.Parallel()
				f := &fixture{T: t, opener: create(t), create: create, shards: shards}
				f.store = f.open(shards)
				test(f)
				verified, err := f.store.Verify(t.Context())
				require.NoError(t, err)
				require.True(t, verified.IsSound() && verified.Damaged == nil, "%+v", verified)
			})
		}
	}
}

type fixture struct {
	*testing.T
	store  *store.Repository
	opener func(shards int) (*store.Repository, error)
	create Create
	shards int
}

func (f *fixture) open(shards int) *store.Repository {
	repository, err := f.opener(shards)
	require.NoError(f, err)
	f.Cleanup(func() { require.NoError(f, repository.Close()) })
	_, _, err = repository.Identify(f.Context())
	require.NoError(f, err)
	return repository
}

func (f *fixture) insert(arrivals ...*letter.Arrival) (letters []*letter.Letter, isNew []bool) {
	f.Helper()
	for _, a := range arrivals {
		letters = append(letters, letter.New(a))
	}
	packed, err := store.Pack(letters)
	require.NoError(f, err)
	isNew, err = f.store.Insert(f.Context(), packed)
	require.NoError(f, err)
	return letters, isNew
}

func (f *fixture) insertPlain(from, count int) []*letter.Letter {
	arrivals := make([]*letter.Arrival, count)
	for i := range arrivals {
		arrivals[i] = Arrival(from + i)
	}
	letters, _ := f.insert(arrivals...)
	return letters
}

func (f *fixture) get(id letter.ID) *letter.Letter {
	f.Helper()
	l, err := f.store.Get(f.Context(), id)
	require.NoError(f, err)
	return l
}

// list follows the cursors to the end.
func (f *fixture) list(query store.Query) []letter.ID {
	f.Helper()
	ids := []letter.ID{}
	for {
		page, err := f.store.List(f.Context(), query)
		require.NoError(f, err)
		require.LessOrEqual(f, len(page.Letters), query.Limit)
		ids = append(ids, letter.IDs(page.Letters)...)
		if query.Cursor = page.Next; page.Next == "" {
			return ids
		}
	}
}

func (f *fixture) count(state letter.State) int {
	counts, err := f.store.Counts(f.Context(), letter.ByState, state)
	require.NoError(f, err)
	return int(counts[letter.Index{State: state, Field: letter.ByState}])
}

func drop(l *letter.Letter) error { return l.Drop(letter.Action{At: 1}) }

// Arrival is the nth of some plain dead letters.
func Arrival(n int) *letter.Arrival {
	source := letter.Place{Endpoint: "default", Topic: "orders.DLT", Offset: int64(n)}
	record := letter.Record{Key: fmt.Appendf(nil, "key-%d", n), Value: fmt.Appendf(nil, "value-%d", n)}
	return &letter.Arrival{
		Identity: letter.KafkaIdentity(source, 1, record),
		Record:   record,
		Source:   source,
		Origin:   letter.Origin{Place: letter.Place{Endpoint: "default", Topic: "orders", Offset: int64(n)}, Service: "billing"},
		Failure:  letter.Failure{Message: "timeout"},
		FailedAt: letter.Instant(n),
		Group:    "timeouts",
	}
}

package store

import (
	"bytes"
	"crypto/sha256"
	"slices"

	"github.com/redrive/redrive/internal/letter"
)

// term is a digest, so that every index entry is short. Readers check each letter that an index
// gives them, so a collision costs time and nothing else. The state comes last, so that a letter
// which changes state stays near its place in the database.
func term(index letter.Index) (t Term) {
	name := append(append(make([]byte, 0, 128), index.Field...), 0)
	sum := sha256.Sum256(append(name, index.Value...))
	copy(t[:], sum[:])
	t[len(t)-1] = stateCodes[index.Kept().State]
	return t
}

var stateCodes = map[letter.State]byte{letter.Open: 1, letter.Replaying: 2, letter.Replayed: 3, letter.Dropped: 4, letter.Purged: 5}

// indexMoves gathers the rows of a batch that enter, or leave, each index.
type indexMoves struct {
	counted map[letter.Index]*move
	// Nearly every key is another, so those postings are not gathered.
	sparse []Posting
}

type move struct {
	count int64
	seqs  []int64
}

// add takes the indexes that a row enters or leaves, less those among the others: the ones that it left, or enters.
func (m *indexMoves) add(seq int64, indexes, others []letter.Index) {
	for _, index := range indexes {
		var other letter.Index
		for i := range others {
			if others[i].Field == index.Field {
				other = others[i]
			}
		}
		staysPut := other.Kept() == index.Kept()
		switch {
		case !index.IsCounted() && !staysPut:
			m.sparse = append(m.sparse, Posting{Term: term(index), Seqs: []int64{seq}, Sparse: true})
		case index.IsCounted() && other != index:
			moved := m.moveOf(index)
			if moved.count++; !staysPut {
				moved.seqs = append(moved.seqs, seq)
			}
		}
	}
}

func (m *indexMoves) moveOf(index letter.Index) *move {
	moved := m.counted[index]
	if moved == nil {
		if moved = (&move{}); m.counted == nil {
			m.counted = map[letter.Index]*move{}
		}
		m.counted[index] = moved
	}
	return moved
}

// postings also moves the counter of each index, so that the two cannot disagree.
func (m *indexMoves) postings(effects *Effects, sign int64) []Posting {
	byTerm := map[Term][]int64{}
	for index, moved := range m.counted {
		if effects.add(countsTable(index), countKey(index), sign*moved.count); len(moved.seqs) > 0 {
			shared := term(index)
			byTerm[shared] = append(byTerm[shared], moved.seqs...)
		}
	}
	postings := m.sparse
	for shared, seqs := range byTerm {
		slices.Sort(seqs)
		postings = append(postings, Posting{Term: shared, Seqs: seqs})
	}
	// A database finds each place sooner when it is next to the last.
	slices.SortFunc(postings, func(a, b Posting) int { return bytes.Compare(a.Term[:], b.Term[:]) })
	return postings
}

package store

import (
	"crypto/sha256"

	"github.com/redrive/redrive/internal/letter"
)

// term is a digest, so that every index entry is short. Readers check each letter that an index
// gives them, so a collision costs time and nothing else.
func term(index letter.Index) Term {
	name := make([]byte, 0, 128)
	name = append(append(name, index.State...), 0)
	name = append(append(name, index.Field...), 0)
	sum := sha256.Sum256(append(name, index.Value...))
	return Term(sum[:len(Term{})])
}

// indexMembers gathers the rows of a batch that enter, or leave, each index.
type indexMembers map[letter.Index][]int64

func (m indexMembers) add(index letter.Index, seq int64) { m[index] = append(m[index], seq) }

// postings also moves the counter of each index, so that the two cannot disagree.
func (m indexMembers) postings(effects *Effects, sign int64) []Posting {
	postings := make([]Posting, 0, len(m))
	for index, seqs := range m {
		postings = append(postings, Posting{Term: term(index), Seqs: seqs, Sparse: !index.IsCounted()})
		if index.IsCounted() {
			effects.add(countsTable(index), countKey(index), sign*int64(len(seqs)))
		}
	}
	return postings
}

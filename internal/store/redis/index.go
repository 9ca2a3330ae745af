package redis

import (
	"context"
	_ "embed"
	"encoding/binary"
	"fmt"
	"math"
	"strconv"

	goredis "github.com/redis/go-redis/v9"

	"github.com/redrive/redrive/internal/store"
)

var (
	//go:embed lua/scan.lua
	scanSource string
	scanScript = goredis.NewScript(scanSource)
)

// A cell is a term and a run of sequence numbers; lua/prelude.lua describes the index.
const (
	runLength  = 256
	termLength = len(store.Term{})
	cellLength = termLength + 8
)

func cell(term store.Term, run int64) string { return string(appendRun(term[:], run)) }

func appendRun(to []byte, run int64) []byte { return appendHex(to, run, cellLength-termLength) }

// appendHex is fmt's %0*x, at a tenth of the cost.
func appendHex(to []byte, n int64, digits int) []byte {
	for shift := 4 * (digits - 1); shift >= 0; shift -= 4 {
		to = append(to, "0123456789abcdef"[n>>shift&0xf])
	}
	return to
}

// Scan implements store.Driver.
func (d *Driver) Scan(ctx context.Context, shard int, r store.Range) ([]int64, error) {
	// This sorts after every hexadecimal digit.
	const pastRuns = "g"
	command := "ZREVRANGEBYLEX"
	if r.Ascending {
		command = "ZRANGEBYLEX"
	}
	args := []any{command, cellLength, r.Limit}
	for _, term := range r.Terms {
		args = append(args, term.Subject())
		if run := r.Beyond / runLength; r.Ascending {
			args = append(args, "["+cell(term, run), "("+string(term[:])+pastRuns)
		} else {
			args = append(args, "("+cell(term, run+1), "["+string(term[:]))
		}
	}
	var members []string
	err := d.pastMoves(ctx, func() (err error) {
		members, err = scanScript.Run(ctx, d.client, []string{d.key(shard, indexKey), d.key(shard, firstsKey)}, args...).StringSlice()
		return err
	})
	if err != nil {
		return nil, err
	}
	var seqs []int64
	for _, member := range members {
		posting, err := postingOf(member)
		if err != nil {
			return nil, err
		}
		seqs = append(seqs, posting.Seqs...)
	}
	return seqs, nil
}

// postingOf calls any member of one row sparse, since either kind is then removed in the same way.
func postingOf(member string) (posting store.Posting, err error) {
	run, err := strconv.ParseInt(member[min(termLength, len(member)):min(cellLength, len(member))], 16, 64)
	if err != nil || len(member) <= cellLength {
		return posting, fmt.Errorf("%w: an entry of the index cannot be read", store.ErrCorrupt)
	}
	posting = store.Posting{Term: store.Term([]byte(member)), Sparse: len(member) == cellLength+1}
	for _, slot := range []byte(member[cellLength:]) {
		posting.Seqs = append(posting.Seqs, run*runLength+int64(slot))
	}
	return posting, nil
}

// appendPostings adds the postings of an insertion, as lua/insert.lua reads them.
func appendPostings(args []any, postings []store.Posting) []any {
	var dense, subjects []any
	var sparseRows []byte
	for i, posting := range postings {
		term := &postings[i].Term
		var rows []byte
		for j, row := range posting.Seqs {
			switch {
			case posting.Sparse:
				subjects = append(subjects, term.Subject())
				sparseRows = append(binary.BigEndian.AppendUint16(sparseRows, uint16(row)), term.State()) //nolint:gosec // Below store.MaxWrite.
			case j > 0 && row == posting.Seqs[j-1]+1 && rows[len(rows)-1] < math.MaxUint8:
				rows[len(rows)-1]++
			default:
				rows = append(binary.BigEndian.AppendUint16(rows, uint16(row)), 0) //nolint:gosec // Below store.MaxWrite.
			}
		}
		if rows != nil {
			dense = append(dense, term[:], rows)
		}
	}
	return append(appendList(appendList(args, dense), subjects), sparseRows)
}

// cellEdits lists each cell that changes, with the slots that enter it and those that leave it.
func cellEdits(swap *store.Swap) []any {
	type cellID struct {
		term store.Term
		run  int64
	}
	slots := map[cellID][2][]byte{}
	for direction, postings := range [][]store.Posting{swap.Add, swap.Remove} {
		for _, posting := range postings {
			if posting.Sparse {
				continue
			}
			for seqs := posting.Seqs; len(seqs) > 0; {
				id := cellID{posting.Term, seqs[0] / runLength}
				edit := slots[id]
				for ; len(seqs) > 0 && seqs[0]/runLength == id.run; seqs = seqs[1:] {
					edit[direction] = append(edit[direction], byte(seqs[0]%runLength)) //nolint:gosec // Below 256.
				}
				slots[id] = edit
			}
		}
	}
	edits := make([]any, 0, 3*len(slots))
	for id, edit := range slots {
		edits = append(edits, cell(id.term, id.run), edit[0], edit[1])
	}
	return edits
}

// appendSparseMoves pairs what each row leaves with what it enters, as lua/swap.lua reads them.
func appendSparseMoves(args []any, swap *store.Swap) []any {
	type rowID struct {
		subject [termLength - 1]byte
		seq     int64
	}
	var subjects, seqs []any
	var moves []byte
	starts := make(map[rowID]int, len(swap.Remove))
	for direction, postings := range [][]store.Posting{swap.Remove, swap.Add} {
		for i, posting := range postings {
			if !posting.Sparse {
				continue
			}
			subject := postings[i].Term.Subject()
			for _, seq := range posting.Seqs {
				id := rowID{[termLength - 1]byte(subject), seq}
				start, known := starts[id]
				if !known {
					start, starts[id] = len(moves), len(moves)
					subjects, seqs = append(subjects, subject), append(seqs, seq)
					moves = append(appendRun(append(moves, 0, 0), seq/runLength), byte(seq%runLength)) //nolint:gosec // Below 256.
				}
				moves[start+direction] = posting.Term.State()
			}
		}
	}
	return append(appendList(appendList(args, subjects), seqs), moves)
}

package sqlite

import (
	"context"
	"database/sql"
)

// transaction prepares each statement once, and keeps the first error, after which it does nothing.
type transaction struct {
	*sql.Tx
	statements map[string]*sql.Stmt
	err        error
}

// exec returns the number of rows changed. It takes no context: the transaction has one already,
// and the driver would start a goroutine to watch it for every statement.
func (tx *transaction) exec(query string, args ...any) (rows int64) {
	if tx.err == nil && tx.statements[query] == nil {
		tx.statements[query], tx.err = tx.Prepare(query) //nolint:noctx,sqlclosecheck // Closed with the transaction.
	}
	if tx.err != nil {
		return 0
	}
	result, err := tx.statements[query].Exec(args...) //nolint:noctx // See above.
	if err == nil {
		rows, err = result.RowsAffected()
	}
	tx.err = err
	return rows
}

func (d *Driver) write(ctx context.Context, do func(*transaction) error) error {
	begun, err := d.writer.BeginTx(ctx, nil)
	if err != nil {
		return classify(err)
	}
	defer begun.Rollback() //nolint:errcheck // It only fails after a commit, or after an error that is returned.
	tx := &transaction{Tx: begun, statements: map[string]*sql.Stmt{}}
	err = do(tx)
	switch {
	case tx.err != nil:
		return classify(tx.err)
	case err != nil:
		return classify(err)
	default:
		return classify(tx.Commit())
	}
}

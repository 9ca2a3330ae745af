package store

// Effects are changes to tables that go with a write.
type Effects struct {
	// Puts removes the entries whose values are empty.
	Puts map[Table]map[string][]byte
	// Adds changes decimal values. One that reaches zero is removed, as is its key in the table's Dependent.
	Adds map[Table]map[string]int64
	// Raises sets decimal values that are missing or lower.
	Raises map[Table]map[string]int64
	// Appends puts values under the next numbers, from 1, in decimal. LastKey holds the highest.
	Appends map[Table][][]byte
	// Clears empties tables that the other effects do not touch.
	Clears []Table
}

// LastKey holds the length of a table that is appended to.
const LastKey = "last"

// Dependent returns the table whose entries last only as long as their counters in this one, if there is one.
func (t Table) Dependent() (Table, bool) { return framesTable, t == frameUsesTable }

func (e *Effects) put(table Table, key string, value []byte) { tableOf(&e.Puts, table)[key] = value }

func (e *Effects) add(table Table, key string, delta int64) { tableOf(&e.Adds, table)[key] += delta }

func (e *Effects) raise(table Table, key string, value int64) {
	values := tableOf(&e.Raises, table)
	if known, found := values[key]; !found || value > known {
		values[key] = value
	}
}

func (e *Effects) append(table Table, value []byte) {
	if e.Appends == nil {
		e.Appends = map[Table][][]byte{}
	}
	e.Appends[table] = append(e.Appends[table], value)
}

func tableOf[V any](tables *map[Table]map[string]V, table Table) map[string]V {
	if *tables == nil {
		*tables = map[Table]map[string]V{}
	}
	if (*tables)[table] == nil {
		(*tables)[table] = map[string]V{}
	}
	return (*tables)[table]
}

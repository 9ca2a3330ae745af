package redis

import (
	"context"
	"slices"

	goredis "github.com/redis/go-redis/v9"

	"github.com/redrive/redrive/internal/store"
)

// call is the keys and arguments of a script that writes, as lua/prelude.lua reads them.
type call struct {
	tables []store.Table
	args   []any
}

func newCall(args []any) *call { return &call{tables: slices.Clone(scriptKeys), args: args} }

// place returns where a table is in KEYS.
func (c *call) place(table store.Table) int {
	c.tables = append(c.tables, table)
	return len(c.tables)
}

func (c *call) with(effects *store.Effects) *call {
	for table, values := range effects.Puts {
		var entries, removed []any
		for field, value := range values {
			if len(value) == 0 {
				removed = append(removed, field)
			} else {
				entries = append(entries, field, value)
			}
		}
		c.effect("put", table, entries)
		c.effect("remove", table, removed)
	}
	for name, tables := range map[string]map[store.Table]map[string]int64{"add": effects.Adds, "raise": effects.Raises} {
		for table, numbers := range tables {
			entries := make([]any, 0, 2*len(numbers))
			for field, number := range numbers {
				entries = append(entries, field, number)
			}
			c.effect(name, table, entries)
		}
	}
	for table, values := range effects.Appends {
		c.effect("append", table, appendList(nil, values)[1:])
	}
	for _, table := range effects.Clears {
		c.args = append(c.args, "clear", c.place(table), 0, 0)
	}
	return c
}

func (c *call) effect(name string, table store.Table, items []any) {
	if len(items) == 0 {
		return
	}
	dependentPlace := 0
	if dependent, found := table.Dependent(); found {
		dependentPlace = c.place(dependent)
	}
	c.args = appendList(append(c.args, name, c.place(table), dependentPlace), items)
}

func appendList[T any](args []any, items []T) []any {
	args = append(args, len(items))
	for _, item := range items {
		args = append(args, item)
	}
	return args
}

func (d *Driver) run(ctx context.Context, script *goredis.Script, shard int, c *call) ([]int64, error) {
	keys := make([]string, len(c.tables))
	for i, table := range c.tables {
		keys[i] = d.key(shard, table)
	}
	var reply *goredis.Cmd
	err := d.durably(ctx, shard, func(pipe goredis.Pipeliner) { reply = script.EvalSha(ctx, pipe, keys, c.args...) })
	if goredis.HasErrorPrefix(err, "NOSCRIPT") {
		err = d.durably(ctx, shard, func(pipe goredis.Pipeliner) { reply = script.Eval(ctx, pipe, keys, c.args...) })
	}
	if err != nil {
		return nil, classify(err)
	}
	return reply.Int64Slice()
}

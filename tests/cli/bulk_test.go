package cli_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/tests/rig"
)

func withOrders(t *testing.T, count int) (*rig.Kafka, *rig.Redrive, rig.Shell, string) {
	k := rig.NewKafka(t)
	orders, r := k.Topic("orders", 1), rig.Start(t, k.Config())
	for n := range count {
		r.Push(object{"origin": object{"topic": orders}, "value": object{"text": fmt.Sprintf(`{"n":%d}`, n)}})
	}
	return k, r, rig.NewShell(t, r.URL), orders
}

func TestNothingChangesInBulkWithoutAYes(t *testing.T) {
	t.Parallel()
	k, r, sh, orders := withOrders(t, 3)
	sh.Fails(2, "say which letters", "replay", "--yes")
	sh.Fails(2, "select.topic", "drop", "--topic", "", "--yes")
	sh.Fails(2, "not both", "drop", "1", "--all", "--yes")
	sh.Fails(1, "no such group", "drop", "--group", "0123", "--yes")
	sh.Fails(2, "no ids", "drop", "-", "--yes")
	sh.Fails(2, "--yes goes ahead", "replay", "--all")
	sh.Typing("\n").Fails(1, "nothing was changed", "drop", "1", "2")
	sh.Typing("no\n").Fails(1, "nothing was changed", "replay", "1", "--patch", `{"n":7}`)
	assert.Contains(t, sh.OK("replay", "--all", "--dry-run"), "3 letters to "+orders)
	assert.Contains(t, sh.OK("replay", "1", "--dry-run"), "1 letter to "+orders)
	assert.Contains(t, sh.OK("drop", "1", "--dry-run"), "drop 1 letter")
	assert.EqualValues(t, 3, r.Stats().Open)
	assert.Empty(t, k.Records(orders))
	for _, job := range decode[api.JobPage](t, sh.OK("jobs", "--json")).Jobs {
		assert.Equal(t, "cancelled", job.State)
	}

	sh.Typing("\ufeff1,\r\n#2\r\n").OK("drop", "-", "-y", "-m", "tests")
	sh.OK("restore", "2")
	assert.Equal(t, "done", decode[api.Job](t, sh.Typing("y\n").OK("replay", "--all", "--json")).State)
	assert.Len(t, k.Records(orders), 2)
	sh.Fails(3, "not every letter went", "purge", "1", "99", "--yes")
	assert.Contains(t, sh.OK("jobs", "letters", fmt.Sprint(decode[api.JobPage](t, sh.OK("jobs", "--json")).Jobs[0].ID), "--outcome", "skipped"), "no such letter")
}

func TestALargeReplayHasACanaryUnlessToldOtherwise(t *testing.T) {
	t.Parallel()
	_, _, sh, _ := withOrders(t, 101)
	canary := func(flags ...string) *api.Canary {
		return decode[api.Job](t, sh.OK(append([]string{"replay", "--dry-run", "--json"}, flags...)...)).Canary
	}
	assert.EqualValues(t, 10, canary("--all").Size)
	assert.Nil(t, canary("--all", "--canary", "0"))
	assert.Nil(t, canary("--where", "value.n > 0"))
}

func TestCtrlCPausesTheJob(t *testing.T) {
	t.Parallel()
	_, r, sh, _ := withOrders(t, 5)
	command := sh.Command(rig.Binary(t), "replay", "--all", "--yes", "--rate", "0.01")
	require.NoError(t, command.Start())
	rig.Eventually(t, "the first letter", func() bool { return r.Stats().Replayed == 1 })
	require.NoError(t, command.Process.Signal(os.Interrupt))
	require.Error(t, command.Wait())
	assert.Equal(t, []any{3, "paused"}, []any{command.ProcessState.ExitCode(), r.Job(1).State})
	assert.Contains(t, sh.OK("jobs", "resume", "1", "--detach"), "running")
	sh.OK("jobs", "cancel", "1")
	sh.Fails(3, "cancelled", "jobs", "watch", "1")
}

func TestARepairIsExact(t *testing.T) {
	t.Parallel()
	k, _, sh, orders := withOrders(t, 0)
	for _, id := range []string{"9007199254740993", "9007199254740992"} {
		sh.OK("push", "--topic", orders, "--key", "\xff", "--value", `{"id":`+id+`,"amt":1.10,"s":"x"}`, "-H", "a=1,2=3", "-H", "b=")
	}
	assert.Equal(t, "1\n", sh.OK("ls", "--ids", "--key", "\xff", "--where", "value.id == 9007199254740993"))
	assert.Contains(t, sh.OK("show", "1"), "\"id\": 9007199254740993,\n    \"amt\": 1.10")

	// As PowerShell saves it.
	save(t, sh, "patch.json", "\xff\xfe"+strings.Join(strings.Split(`{"s": "<&>", "n": 2.50}`+"\r\n", ""), "\x00")+"\x00")
	sh.OK("replay", "1", "--patch", "@patch.json", "--yes")
	sh.OK("replay", "--key", "\xff", "--patch", "@patch.json", "--set-header", "c=4", "--remove-header", "b", "--yes")
	records := k.Records(orders)
	assert.Equal(t, `{"id":9007199254740993,"amt":1.10,"s":"<&>","n":2.50}`, string(records[0].Value))
	assert.Equal(t, `{"id":9007199254740992,"amt":1.10,"s":"<&>","n":2.50}`, string(records[1].Value))
	assert.Equal(t, []string{"\xff", "1,2=3", "c"}, []string{string(records[1].Key), string(records[1].Headers[0].Value), records[1].Headers[1].Key})

	sh.Fails(2, "at line 2", "replay", "1", "--patch", "{\n's': 1}")
	sh.Fails(2, "object or array", "replay", "1", "--patch", "null")
}

package cli_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redrive/redrive/internal/check"
	"github.com/redrive/redrive/tests/rig"
	"github.com/redrive/redrive/tests/servers"
)

func TestCheckPassesWhatWorksAndMendsEachFault(t *testing.T) {
	t.Parallel()
	k, sh := rig.NewKafka(t), rig.NewShell(t, "")
	orders, dlt := k.Topic("orders", 1), k.Topic("orders.DLT", 1)
	passed := sh.OK("check", "--kafka", k.Address, "--topics", dlt, "--store", servers.Redis(t))
	assert.Contains(t, passed, "it reads "+dlt)
	assert.Contains(t, passed, "it may replay to "+orders)

	save(t, sh, "typo.yaml", "listen: 127.0.0.1:0\nkafak: x\n")
	sh.Fails(1, "line 2", "check", "--config", "typo.yaml")

	nowhere, _ := servers.FreeAddress()
	save(t, sh, "down.yaml", "schemaRegistry: http://"+nowhere+"\nretention: {archive: 'file:///no/such/folder'}\n")
	result := sh.Run("check", "--json", "--config", "down.yaml", "--listen", "0.0.0.0:0", "--kafka", nowhere, "--store", "redis://:hunter2@"+nowhere)
	var faulty []string
	for _, f := range decode[struct{ Findings []check.Finding }](t, result.Out).Findings {
		assert.Equal(t, check.Fault, f.Verdict)
		assert.NotEmpty(t, f.Mend)
		faulty = append(faulty, f.Part)
	}
	assert.Equal(t, []string{"config", "store", "kafka default", "registry shared", "archive"}, faulty)
	assert.Equal(t, 1, result.Code)
	assert.NotContains(t, result.Out+result.Err, "hunter2")
}

//go:build real

package cli_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/redrive/redrive/tests/rig"
	"github.com/redrive/redrive/tests/servers"
)

func TestCheckNamesEachMissingPermissionAndSetting(t *testing.T) {
	t.Parallel()
	k, sh := rig.NewKafka(t), rig.NewShell(t, "")
	allowOnly := func(acls *kadm.ACLBuilder, operation kadm.ACLOperation) {
		created, err := k.Admin.CreateACLs(t.Context(), acls.ResourcePatternType(kadm.ACLPatternLiteral).Allow("User:limited").AllowHosts().Operations(operation))
		require.NoError(t, err)
		require.NoError(t, created[0].Err)
	}
	allowOnly(kadm.NewACLs().Topics(k.Topic("a.DLT", 1), k.Topic("a", 1)), kadm.OpDescribe)
	allowOnly(kadm.NewACLs().Topics(k.Topic("b", 1)), kadm.OpWrite)
	allowOnly(kadm.NewACLs().Groups(k.Prefix+"group"), kadm.OpDescribe)
	k.Topic("b.DLT", 1)
	save(t, sh, "c.yaml", fmt.Sprintf("endpoints: {kafka: [{endpoint: 'sasl://%s', key: limited, secret: limited-secret}]}", servers.Env(t, "REDRIVE_TEST_KAFKA_SASL")))
	result := sh.Run("check", "--config", "c.yaml", "--topics", k.Prefix+"*.DLT", "--group", k.Prefix+"group")
	assert.Equal(t, 1, result.Code)
	for _, grant := range []string{"Read --topic %sa.DLT", "Write --topic %sa", "DescribeConfigs --topic %sb", "Read --group %sgroup"} {
		assert.Contains(t, result.Out, "--operation "+fmt.Sprintf(grant, k.Prefix))
	}

	redis, err := servers.StartRedis(t.TempDir(), "--appendfsync", "everysec")
	require.NoError(t, err)
	t.Cleanup(redis.Kill)
	sh.Fails(1, `"appendfsync always"`, "check", "--store", "redis://"+redis.Address)
	require.NoError(t, redis.Client.ConfigSet(t.Context(), "appendfsync", "always").Err())
	require.NoError(t, redis.Client.Do(t.Context(), "ACL", "SETUSER", "default", "-@scripting").Err())
	sh.Fails(1, "run scripts", "check", "--store", "redis://"+redis.Address)
}

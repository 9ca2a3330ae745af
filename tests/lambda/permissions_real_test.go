//go:build real

package lambda_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redrive/redrive/tests/rig"
	"github.com/redrive/redrive/tests/servers"
)

func TestTheSurveyNeedsNoRightToRead(t *testing.T) {
	k := rig.NewKafka(t)
	dlt := k.Topic("orders.DLT", 1)
	k.Produce(dlt, &kgo.Record{Value: []byte("v")})
	_, err := k.Admin.CreateACLs(t.Context(),
		kadm.NewACLs().Topics(dlt).ResourcePatternType(kadm.ACLPatternLiteral).Allow("User:limited").AllowHosts().Operations(kadm.OpDescribe))
	require.NoError(t, err)

	d := withStore(t, fmt.Sprintf("endpoints: {kafka: [{endpoint: 'sasl://%s', key: limited, secret: limited-secret, topics: %s}]}",
		servers.Env(t, "REDRIVE_TEST_KAFKA_SASL"), dlt)).deployment()
	d.tick()
	source := d.Stats().Sources[0]
	assert.EqualValues(t, 1, source.Lag)
	assert.Contains(t, source.Problem, "nothing has read this topic")
}

package channel_test

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redrive/redrive/internal/alert"
	"github.com/redrive/redrive/internal/alert/channel"
	"github.com/redrive/redrive/internal/post"
	"github.com/redrive/redrive/tests/rig"
)

func TestSlackGetsOneMessageInWhichNamesStayText(t *testing.T) {
	slack := rig.NewReceiver(t)
	receiver, err := post.NewReceiver(slack.URL, "", nil)
	require.NoError(t, err)
	notices := slices.Repeat([]alert.Notice{{Summary: "<!channel> & co", Link: "https://redrive.test/?a=1&b=2"}}, 20)
	require.NoError(t, channel.Slack{Receiver: receiver}.Send(t.Context(), notices))

	require.Len(t, slack.Requests(), 1)
	var message struct {
		Text   string
		Blocks []any
	}
	require.NoError(t, json.Unmarshal([]byte(slack.Requests()[0].Body), &message))
	assert.Contains(t, message.Text, "&lt;!channel&gt; &amp; co <https://redrive.test/?a=1&amp;b=2|Open in Redrive>")
	assert.LessOrEqual(t, len(message.Blocks), 50, "Slack's limit for a message")
}

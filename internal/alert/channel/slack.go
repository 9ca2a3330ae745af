package channel

import (
	"context"
	"fmt"
	"strings"

	"github.com/redrive/redrive/internal/alert"
	"github.com/redrive/redrive/internal/post"
)

// Slack posts to an incoming webhook. Slack takes one message a second, so notices share one.
type Slack struct {
	Receiver *post.Receiver
}

// These three are what Slack takes for links and mentions.
var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

type slackBlock struct {
	Type string    `json:"type"`
	Text slackText `json:"text"`
}

type slackText struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

// Send implements alert.Channel. Summaries are plain text, so that a topic such as _a_ is not set in italics.
func (s Slack) Send(ctx context.Context, notices []alert.Notice) error {
	var lines []string
	var blocks []slackBlock
	for _, n := range notices {
		line, link := slackEscaper.Replace(headline(n)), fmt.Sprintf("<%s|Open in Redrive>", slackEscaper.Replace(n.Link))
		lines = append(lines, line+" "+link)
		blocks = append(blocks, slackBlock{"section", slackText{"plain_text", line}}, slackBlock{"section", slackText{"mrkdwn", link}})
	}
	// With blocks, the text is what a notification shows.
	return s.Receiver.Post(ctx, "", map[string]any{"text": strings.Join(lines, "\n"), "blocks": blocks})
}

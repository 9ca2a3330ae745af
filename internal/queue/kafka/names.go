package kafka

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/redrive/redrive/internal/format"
	"github.com/redrive/redrive/internal/glob"
	"github.com/redrive/redrive/internal/queue"
)

// defaultTopics are the usual names of dead-letter topics.
var defaultTopics = []string{
	"*.DLT", "*-dlt", "*.dlq", "*-dlq", "*_dlq", "dlq.*", "dlq-*", "dead-letter-topic-*", format.Reported,
}

// Spring Cloud Stream names its dead-letter topics so, but so do many who mean something else.
const cloudStreamTopics = "error.*"

type sourceNames struct {
	certain, ifCloudStream, excluded glob.Set
	exact                            []string
}

func newSourceNames(topics, exclude []string) sourceNames {
	if len(topics) > 0 {
		return sourceNames{certain: glob.New(topics...), excluded: glob.New(exclude...)}
	}
	return sourceNames{certain: glob.New(defaultTopics...), ifCloudStream: glob.New(cloudStreamTopics), excluded: glob.New(exclude...)}
}

func (n sourceNames) with(exact []string) sourceNames {
	n.exact = exact
	return n
}

// match reports whether a topic could be a source, and whether its name alone settles that.
func (n sourceNames) match(topic string) (possible, certain bool) {
	if slices.Contains(n.exact, topic) {
		return true, true
	}
	if isInternal(topic) || topic == PoisonTopic || n.excluded.Matches(topic) {
		return false, false
	}
	certain = n.certain.Matches(topic)
	return certain || n.ifCloudStream.Matches(topic), certain
}

func isInternal(topic string) bool { return strings.HasPrefix(topic, "__") }

var topicName = regexp.MustCompile(`^[\w.-]{1,249}$`)

// IsTopicName reports whether Kafka allows a topic to have the name.
func IsTopicName(name string) bool { return topicName.MatchString(name) }

// Permits implements queue.Target.
func (e *Endpoint) Permits(topic string) error {
	var reason string
	switch _, isSource := e.names.match(topic); {
	case !IsTopicName(topic):
		return fmt.Errorf("%w: a Kafka topic's name has 1 to 249 letters, digits, dots, hyphens and underscores", queue.ErrForbidden)
	case isInternal(topic):
		reason = "is internal to Kafka"
	case isSource || e.catalog.has(topic) || topic == PoisonTopic:
		reason = "is a dead-letter topic of Redrive's, so the replay would come straight back"
	case !e.destinations.IsEmpty() && !e.destinations.Matches(topic):
		reason = "is not among the destinations of endpoint " + e.config.Name
	default:
		return nil
	}
	return fmt.Errorf("%w: %s %s", queue.ErrForbidden, topic, reason)
}

package check

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/redrive/redrive/internal/format"
	"github.com/redrive/redrive/internal/letter"
	"github.com/redrive/redrive/internal/queue/kafka"
	"github.com/redrive/redrive/internal/store"
)

const mostNamed = 10

func some(names []string) string {
	if len(names) > mostNamed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:mostNamed], ", "), len(names)-mostNamed)
	}
	return strings.Join(names, ", ")
}

func grant(operation, resource, name string) string {
	return fmt.Sprintf("kafka-acls.sh --add --allow-principal User:NAME --operation %s --%s %s", operation, resource, name)
}

func (r *report) kafka(ctx context.Context, cluster *kafka.Endpoint, letters *store.Repository) {
	sources, err := cluster.Survey(ctx, nil)
	if !r.expect(err, "it answers", "Check the address, whether the broker expects ssl:// or sasl://, and the key and secret. Its advertised listeners must be reachable too.") {
		return
	}
	// A store that is down has a finding of its own.
	origins, _ := letters.Sizes(ctx, letter.ByTopic, letter.Open)
	origins = maps.Collect(maps.All(origins))
	var readable []string
	for _, s := range sources {
		switch {
		case s.Denied:
			r.add(Fault, s.Topic+" may not be read", grant("Read", "topic", s.Topic))
		case s.Problem != "":
			r.add(Fault, s.Topic+": "+s.Problem, "Bring the brokers that hold its partitions back.")
		default:
			readable = append(readable, s.Topic)
		}
		origins[format.OriginByName(s.Topic)] = 0
	}
	if len(readable) > 0 {
		r.add(Passed, "it reads "+some(readable), "")
	} else if len(sources) == 0 {
		r.add(Warning, "it has no dead-letter topic that Redrive can see", "Name yours with --topics PATTERN. A topic is seen only with the Describe permission.")
	}

	if id, _, err := letters.Identify(ctx); err == nil {
		group := cluster.Group(id)
		if may, err := cluster.MayJoin(ctx, group); err == nil && !may {
			r.add(Fault, "the consumer group "+group+" may not be used", grant("Read", "group", group)+"; or name another with --group")
		} else {
			r.expect(err, "it may use the consumer group "+group, "Check that the cluster has a group coordinator.")
		}
	}
	r.destinations(ctx, cluster, slices.DeleteFunc(slices.Sorted(maps.Keys(origins)), func(topic string) bool { return cluster.Permits(topic) != nil }))
}

// destinations passes over topics that do not exist, since they are guesses, or on another endpoint.
func (r *report) destinations(ctx context.Context, cluster *kafka.Endpoint, topics []string) {
	grants, err := cluster.TopicGrants(ctx, append(topics, kafka.PoisonTopic)...)
	if !r.expect(err, "", "Check that the broker is still up.") {
		return
	}
	var writable []string
	for _, topic := range topics {
		switch g := grants[topic]; {
		case !g.Exists:
		case !g.Write:
			r.add(Fault, "replays to "+topic+" will be refused", grant("Write", "topic", topic))
		case !g.DescribeConfigs:
			r.add(Warning, "replays to "+topic+" need force, since Redrive cannot tell whether it is compacted", grant("DescribeConfigs", "topic", topic))
		default:
			writable = append(writable, topic)
		}
	}
	if len(writable) > 0 {
		r.add(Passed, "it may replay to "+some(writable), "")
	}
	if g := grants[kafka.PoisonTopic]; g.Exists && !g.Write {
		r.add(Warning, kafka.PoisonTopic+" may not be written, so a record that Redrive cannot handle is stored raw", grant("Write --operation Create", "topic", kafka.PoisonTopic))
	}
}

package kafka

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/IBM/sarama"
)

const (
	labelStart = "redrive"
	// Brokers take 4,096 bytes of metadata with an offset, by default.
	maxLabelBytes = 4000
)

// starts says where a follower reads the partitions that its group has no offset for.
type starts struct {
	// newest has where each partition of a topic that is new to the group ended at the first look.
	// Any other has appeared since the group began, and so is read from its start.
	newest map[string]int64
	// label goes with each commit. It tells a later process that the group took up every partition
	// which the topic then had, and which topics the group was still waiting for.
	label string
}

func (e *Endpoint) findStarts(f Following, sources []source) (*starts, error) {
	found := &starts{newest: map[string]int64{}, label: labelStart}
	for _, topic := range f.Topics {
		if !slices.Contains(namesOf(sources), topic) && len(found.label)+len(topic) < maxLabelBytes {
			found.label += " " + topic
		}
	}
	if len(sources) == 0 || f.FromOldest {
		return found, nil
	}
	followed, err := e.followedTopics(f.Group, sources)
	if err != nil {
		return nil, fmt.Errorf("read the offsets of the group %s: %w", f.Group, err)
	}
	unfollowed := slices.DeleteFunc(slices.Clone(sources), func(s source) bool { return followed[s.name] })
	// A topic that this fails for has no offsets below.
	_ = e.client.RefreshMetadata(namesOf(sources)...)
	ends := e.offsets(unfollowed, sarama.OffsetNewest)
	for _, s := range unfollowed {
		for number := range int32(s.partitions) { //nolint:gosec // Kafka counts them in 32 bits.
			end, answered := ends[topicPartition{s.name, number}]
			if !answered {
				return nil, fmt.Errorf("partition %d of %s has no leader that answers", number, s.name)
			}
			found.newest[e.positionKey(s, number)] = end
		}
	}
	return found, nil
}

// followedTopics reads the labels of a group's commits.
func (e *Endpoint) followedTopics(group string, sources []source) (map[string]bool, error) {
	partitions := map[string][]int32{}
	for _, s := range sources {
		for number := range int32(s.partitions) { //nolint:gosec // Kafka counts them in 32 bits.
			partitions[s.name] = append(partitions[s.name], number)
		}
	}
	if err := e.client.RefreshCoordinator(group); err != nil {
		return nil, err
	}
	commits, err := fetchCommits(e.client, group, partitions)
	// Kafka answers for a new group with no offsets, and some other brokers with this.
	if err != nil && !errors.Is(err, sarama.ErrGroupIDNotFound) {
		return nil, err
	}
	followed := map[string]bool{}
	for at, commit := range commits {
		if words := strings.Split(commit.Metadata, " "); words[0] == labelStart {
			for _, topic := range append(words[1:], at.topic) {
				followed[topic] = true
			}
		}
	}
	return followed, nil
}

// fetchCommits takes no failure for an offset that is missing, which could make a consumer skip records.
func fetchCommits(client sarama.Client, group string, partitions map[string][]int32) (map[topicPartition]*sarama.OffsetFetchResponseBlock, error) {
	coordinator, err := client.Coordinator(group)
	if err != nil {
		return nil, err
	}
	response, err := ask(coordinator, func(b *sarama.Broker) (*sarama.OffsetFetchResponse, error) {
		return b.FetchOffset(sarama.NewOffsetFetchRequest(client.Config().Version, group, partitions))
	})
	if err != nil {
		return nil, err
	}
	commits := map[topicPartition]*sarama.OffsetFetchResponseBlock{}
	for topic, numbers := range partitions {
		for _, number := range numbers {
			block := response.GetBlock(topic, number)
			if block == nil {
				return nil, cmp.Or[error](codeError(response.GroupError()), sarama.ErrIncompleteResponse)
			}
			if err := codeError(block.Err); err != nil {
				return nil, err
			}
			commits[topicPartition{topic, number}] = block
		}
	}
	return commits, nil
}

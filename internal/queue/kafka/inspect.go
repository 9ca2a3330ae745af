package kafka

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/IBM/sarama"
	"golang.org/x/sync/errgroup"

	"github.com/redrive/redrive/internal/queue"
)

const groupsAtOnce = 16

// Inspect implements queue.Inspector.
func (e *Endpoint) Inspect(ctx context.Context, topic string) (queue.TopicFacts, error) {
	d := e.describe(ctx, topic)
	return d.TopicFacts, d.err
}

// Readers implements queue.Inspector. A group reads a topic if it has an offset there, or a member that subscribes to it.
func (e *Endpoint) Readers(ctx context.Context) (map[string][]string, error) {
	readers, err := await(ctx, func() (map[string][]string, error) {
		groups, err := e.groups()
		if err != nil {
			return nil, err
		}
		var mu sync.Mutex
		var asking errgroup.Group
		asking.SetLimit(groupsAtOnce)
		readers := map[string][]string{}
		for group, coordinator := range groups {
			asking.Go(func() error {
				if ctx.Err() != nil {
					return ctx.Err()
				}
				topics, err := topicsOf(group, coordinator)
				mu.Lock()
				defer mu.Unlock()
				for _, topic := range topics {
					readers[topic] = append(readers[topic], group)
				}
				return err
			})
		}
		return readers, asking.Wait()
	})
	if err != nil {
		return readers, fmt.Errorf("ask endpoint %s for its consumer groups: %w", e.config.Name, err)
	}
	return readers, nil
}

// groups asks every broker, since each lists only those that it coordinates, and that Redrive may describe.
func (e *Endpoint) groups() (map[string]*sarama.Broker, error) {
	groups := map[string]*sarama.Broker{}
	for _, known := range e.client.Brokers() {
		broker, err := e.client.Broker(known.ID())
		if err != nil {
			return nil, err
		}
		response, err := ask(broker, func(b *sarama.Broker) (*sarama.ListGroupsResponse, error) {
			return b.ListGroups(&sarama.ListGroupsRequest{Version: 2})
		})
		if err == nil {
			err = codeError(response.Err)
		}
		if err != nil {
			return nil, err
		}
		for group := range response.Groups {
			groups[group] = broker
		}
	}
	return groups, nil
}

func topicsOf(group string, coordinator *sarama.Broker) ([]string, error) {
	offsets, err := ask(coordinator, func(b *sarama.Broker) (*sarama.OffsetFetchResponse, error) {
		return b.FetchOffset(&sarama.OffsetFetchRequest{Version: 5, ConsumerGroup: group})
	})
	if err != nil {
		return nil, err
	}
	if err := codeError(offsets.Err); errors.Is(err, sarama.ErrGroupAuthorizationFailed) {
		return nil, errors.New("grant Describe on the consumer groups")
	}
	topics := slices.Collect(maps.Keys(offsets.Blocks))
	described, err := ask(coordinator, func(b *sarama.Broker) (*sarama.DescribeGroupsResponse, error) {
		return b.DescribeGroups(&sarama.DescribeGroupsRequest{Version: 2, Groups: []string{group}})
	})
	if err != nil {
		return topics, err
	}
	for _, description := range described.Groups {
		for _, member := range description.Members {
			// Groups that are not consumers', such as Connect's workers, have metadata of their own.
			if subscription, _ := member.GetMemberMetadata(); subscription != nil && description.ProtocolType == "consumer" {
				topics = append(topics, subscription.Topics...)
			}
		}
	}
	slices.Sort(topics)
	return slices.Compact(topics), nil
}

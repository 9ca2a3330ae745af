package kafka

import (
	"errors"

	"github.com/IBM/sarama"
)

// createTopic is no error for a topic that exists.
func (e *Endpoint) createTopic(topic string, partitions int32, settings map[string]*string) error {
	// The admin shares the endpoint's client, and so must not be closed.
	admin, err := sarama.NewClusterAdminFromClient(e.client)
	if err != nil {
		return err
	}
	err = admin.CreateTopic(topic, &sarama.TopicDetail{NumPartitions: partitions, ReplicationFactor: -1, ConfigEntries: settings}, false)
	if errors.Is(err, sarama.ErrTopicAlreadyExists) {
		return nil
	}
	return err
}

func (e *Endpoint) topicSetting(topic, name string) (string, error) {
	response, err := askAny(e, func(b *sarama.Broker) (*sarama.DescribeConfigsResponse, error) {
		return b.DescribeConfigs(&sarama.DescribeConfigsRequest{
			Version:   4,
			Resources: []*sarama.ConfigResource{{Type: sarama.TopicResource, Name: topic, ConfigNames: []string{name}}},
		})
	})
	if err != nil {
		return "", err
	}
	for _, resource := range response.Resources {
		if err := codeError(sarama.KError(resource.ErrorCode)); err != nil {
			return "", err
		}
		for _, entry := range resource.Configs {
			if entry.Name == name {
				return entry.Value, nil
			}
		}
	}
	return "", nil
}

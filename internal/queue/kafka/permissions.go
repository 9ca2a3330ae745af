package kafka

import (
	"cmp"
	"context"
	"errors"

	"github.com/IBM/sarama"
)

// Grants are what Redrive may do with a topic or a group.
type Grants struct {
	Exists, Read, Write, DescribeConfigs bool
}

// A broker that does not tell gives the lowest number, and is taken to allow everything.
func grantsOf(operations int32) Grants {
	has := func(op sarama.AclOperation) bool { return operations < 0 || operations&(1<<op) != 0 }
	return Grants{true, has(sarama.AclOperationRead), has(sarama.AclOperationWrite), has(sarama.AclOperationDescribeConfigs)}
}

// TopicGrants asks the broker, and tries nothing. A topic that may not even be described counts as existing.
func (e *Endpoint) TopicGrants(ctx context.Context, topics ...string) (map[string]Grants, error) {
	response, err := await(ctx, func() (*sarama.MetadataResponse, error) {
		return askAny(e, func(broker *sarama.Broker) (*sarama.MetadataResponse, error) {
			request := sarama.NewMetadataRequest(e.client.Config().Version, topics)
			request.IncludeTopicAuthorizedOperations = true
			return broker.GetMetadata(request)
		})
	})
	if err != nil {
		return nil, err
	}
	grants := map[string]Grants{}
	for _, topic := range response.Topics {
		switch err := codeError(topic.Err); {
		case errors.Is(err, sarama.ErrTopicAuthorizationFailed):
			grants[topic.Name] = Grants{Exists: true}
		case !errors.Is(err, sarama.ErrUnknownTopicOrPartition):
			grants[topic.Name] = grantsOf(topic.TopicAuthorizedOperations)
		}
	}
	return grants, nil
}

// Group returns the name of intake's consumer group.
func (e *Endpoint) Group(storeID string) string { return cmp.Or(e.config.Group, "redrive-"+storeID) }

// MayJoin reports whether Redrive may use a consumer group.
func (e *Endpoint) MayJoin(ctx context.Context, group string) (bool, error) {
	may, err := await(ctx, func() (bool, error) {
		coordinator, err := e.client.Coordinator(group)
		if err != nil {
			return false, err
		}
		response, err := ask(coordinator, func(b *sarama.Broker) (*sarama.DescribeGroupsResponse, error) {
			return b.DescribeGroups(&sarama.DescribeGroupsRequest{Version: 3, Groups: []string{group}, IncludeAuthorizedOperations: true})
		})
		if err != nil || len(response.Groups) == 0 {
			return false, cmp.Or(err, sarama.ErrIncompleteResponse)
		}
		// A group that does not exist yet comes with no operations at all.
		described := response.Groups[0]
		return described.AuthorizedOperations == 0 || grantsOf(described.AuthorizedOperations).Read, codeError(described.Err)
	})
	if errors.Is(err, sarama.ErrGroupAuthorizationFailed) {
		return false, nil
	}
	return may, err
}

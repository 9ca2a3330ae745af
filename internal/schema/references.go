package schema

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/sr"
)

const maxReferences = 500

// source is a schema under the name that another refers to it by.
type source struct{ name, text string }

// references collects what a schema refers to, each before the schemas that need it.
type references struct {
	client  *sr.Client
	done    map[sr.SchemaReference]bool
	sources []source
}

func (r *references) fetch(ctx context.Context, schema sr.Schema) error {
	for _, reference := range schema.References {
		done, started := r.done[reference]
		if done {
			continue
		}
		if started {
			return fmt.Errorf("the schema's references form a cycle through subject %q", reference.Subject)
		}
		if len(r.done) == maxReferences {
			return fmt.Errorf("the schema has more than %d references", maxReferences)
		}
		r.done[reference] = false
		// A dead letter can outlive the soft deletion of its schema.
		found, err := r.client.SchemaByVersion(sr.WithParams(ctx, sr.ShowDeleted), reference.Subject, reference.Version)
		if err != nil {
			return classify(err, fmt.Errorf("the schema refers to version %d of subject %q, which the registry lacks", reference.Version, reference.Subject))
		}
		if err := r.fetch(ctx, found.Schema); err != nil {
			return err
		}
		r.done[reference] = true
		r.sources = append(r.sources, source{reference.Name, found.Schema.Schema})
	}
	return nil
}

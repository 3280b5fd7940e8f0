package cluster

import (
	"context"
	"fmt"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/parallel"
	"github.com/etl/etl/internal/platform/store"
)

// supply uploads those of a task's inputs that only this machine has.
func (c *Coordinator) supply(ctx context.Context, task build.Task) error {
	const inputsAtOnce, filesAtOnce = 4, 4
	// Other tasks may wait for the same upload, so one failure does not cancel those in progress.
	return parallel.Each(ctx, inputsAtOnce, task.Inputs, func(_ context.Context, input *dataset.Manifest) error {
		return parallel.Each(ctx, filesAtOnce, input.Payload(), func(_ context.Context, f dataset.File) error {
			// Uploads are shared by input and not by hash alone, so that a task fails only over its own inputs.
			_, err, _ := c.supplies.Do(string(input.URI)+" "+f.MD5, func() (any, error) { return nil, c.supplyFile(ctx, input, f) })
			return err
		})
	})
}

func (c *Coordinator) supplyFile(ctx context.Context, input *dataset.Manifest, f dataset.File) error {
	if _, known := c.reachable.Load(f.Blob); known {
		return nil
	}
	if input.Snapshot != nil && c.Store != nil {
		if size, err := c.Store.Size(ctx, f.Key()); err == nil && size == f.Size {
			c.reachable.Store(f.Blob, true)
			return nil
		}
	}
	cached, err := c.Cache.Has(ctx, f.Blob)
	if err == nil && !cached {
		err = c.upload(ctx, input, f)
	}
	if err == nil {
		c.reachable.Store(f.Blob, true)
	}
	return err
}

// resend replaces an input that a worker found missing or damaged.
func (c *Coordinator) resend(ctx context.Context, task build.Task, lost store.Blob) error {
	for _, input := range task.Inputs {
		for _, f := range input.Payload() {
			if f.Blob == lost {
				fmt.Fprintf(c.Notes, "warning: a worker found no sound copy of %s of %s, so it is sent through the cache\n", f.Name, input.URI)
				return c.upload(ctx, input, f)
			}
		}
	}
	return nil
}

func (c *Coordinator) upload(ctx context.Context, input *dataset.Manifest, f dataset.File) error {
	path, err := c.Files.Path(ctx, input, f)
	if err != nil {
		return err
	}
	return c.Cache.Upload(ctx, f.Blob, path)
}

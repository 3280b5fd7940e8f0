package site

import (
	"context"

	"github.com/etl/etl/internal/engine"
)

// Publish writes the site of a workspace's built datasets to dir. It does not wait for a build that is under way.
func Publish(ctx context.Context, eng *engine.Engine, dir string, private bool) (Summary, error) {
	unlock, err := eng.Workspace.Lock(ctx, "site", func() { eng.Note("Waiting for another 'etl site' to finish...") })
	if err != nil {
		return Summary{}, err
	}
	defer unlock()
	reader := eng.Read()
	defer reader.Close()
	catalogue, err := Load(ctx, eng, reader, private)
	if err != nil {
		return Summary{}, err
	}
	if unbuilt := catalogue.Unbuilt; len(unbuilt) > 0 {
		eng.Note("Left out, because 'etl run' has not built them: %d of the datasets, such as %s.", len(unbuilt), unbuilt[0])
	}
	return catalogue.Write(ctx, dir)
}

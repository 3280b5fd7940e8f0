package update

import (
	"context"
	"fmt"

	"github.com/etl/etl/internal/model/access"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/store"
)

// isPrivate takes a snapshot to be private where that cannot be told; checkPrivacy says why.
func isPrivate(guard *access.Guard, d *snapshot.Descriptor) bool {
	private, err := guard.Private(d)
	return private || err != nil
}

// checkPrivacy keeps a checkout with an older DAG from putting private bytes in the public store.
func (t *target) checkPrivacy(ctx context.Context, d *snapshot.Descriptor) error {
	private, err := t.guard.Private(d)
	if err == nil && !private {
		err = t.guard.CheckMain(ctx, d)
	}
	if err != nil {
		return fmt.Errorf("%s: nothing was pushed, because %w", d.Path, err)
	}
	return nil
}

// needStore fails unless there is a store that other checkouts can read.
func (u *updater) needStore(private bool) error {
	if shared := u.engine.Stores.Shared(private); shared != nil && shared != store.Store(store.Folder(u.ws.Blobs)) {
		return nil
	}
	setting, variable := "store", "ETL_STORE"
	if private {
		setting, variable = "private_store", "ETL_PRIVATE_STORE"
	}
	return fmt.Errorf("no %s is configured, so the pinned bytes would exist only in this checkout and no other could build from them; "+
		"set %[1]s in etl.yml (or %s) to a shared folder or s3://bucket/prefix", setting, variable)
}

// confirm makes sure that the store has d's bytes or, in a dry run, that it could.
func (u *updater) confirm(ctx context.Context, t *target, d *snapshot.Descriptor) error {
	if err := t.checkPrivacy(ctx, d); err != nil {
		return err
	}
	if d.Pin() == nil {
		return nil
	}
	private := isPrivate(t.guard, d)
	err := u.needStore(private)
	if err == nil {
		err = u.publish(ctx, t, d, private)
	}
	if err != nil {
		return fmt.Errorf("%s was not pushed: %w", d.Path, err)
	}
	return nil
}

// publish uploads d's bytes. A dry run refuses what a real one would, and only looks for them.
func (u *updater) publish(ctx context.Context, t *target, d *snapshot.Descriptor, private bool) error {
	stores := *u.engine.Stores
	stores.ReadOnly = u.DryRun
	return stores.Publish(ctx, d.Pin().Blob, private, func() error { return t.guard.ConfirmPublic(ctx, d, false) })
}

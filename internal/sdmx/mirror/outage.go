package mirror

import (
	"context"
	"fmt"
	"sync"

	"github.com/etl/etl/internal/sdmx/rest"
)

// failuresBeforeProbe is how many flows in a row must fail before we ask whether the provider is down.
const failuresBeforeProbe = 3

// outage tells a provider that has gone down from flows that are broken, so
// that thousands of flows are not each retried in vain.
type outage struct {
	client   *rest.Client
	observer Observer

	mu       sync.Mutex
	failures int // in a row
	probes   int
	down     error
}

// err says why no further flow is tried, if so. It waits for a probe in progress.
func (o *outage) err() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.down
}

// note takes the result of a flow. After a run of failures, it asks again for
// the list of dataflows, which the provider gave at the start. That list can be
// large, so each answer doubles the run that is needed.
func (o *outage) note(ctx context.Context, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if err == nil {
		o.failures = 0
		return
	}
	o.failures++
	if o.down != nil || o.failures < failuresBeforeProbe<<o.probes {
		return
	}
	o.probes++
	if _, err := o.client.List(ctx, "dataflow", "", ""); err != nil {
		o.observer.Note(fmt.Sprintf("%s seems to be down: %v", o.client.ID, err))
		o.down = fmt.Errorf("not tried, since %s is down; run again later to resume", o.client.ID)
	}
}

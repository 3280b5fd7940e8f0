package update

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/etl/etl/internal/executor/pull"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/snapshot"
)

// input is another snapshot that a job's dependants read.
type input struct {
	step  *dag.Step
	local *snapshot.Descriptor
	// built has the remote's pin, since that is what the new data will be built with.
	built *snapshot.Descriptor
}

// inputs returns the snapshots behind the job's dependants, other than its own. With a nil t they are the checkout's.
func (u *updater) inputs(job Job, t *target) ([]input, error) {
	var inputs []input
	for _, step := range u.graph.Upstream(snapshot.Dependants(u.graph, job.Descriptors)) {
		if step.URI.Kind() != dag.Snapshot || slices.Contains(job.paths(), step.URI.Source()) {
			continue
		}
		local, err := snapshot.Load(u.ws.Sources, step.URI.Source())
		if err != nil {
			return nil, err
		}
		built, err := u.withRemotePin(t, local)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, input{step, local, built})
	}
	return inputs, nil
}

// withRemotePin returns local with the remote's pin, or the remote's whole descriptor if their sources differ.
func (u *updater) withRemotePin(t *target, local *snapshot.Descriptor) (*snapshot.Descriptor, error) {
	if t == nil {
		return local, nil
	}
	theirs, err := u.descriptorAt(t.parent, local.Path)
	if theirs != nil && sameSource(local, theirs) {
		return withPinOf(local, theirs)
	}
	return cmp.Or(theirs, local), err
}

// obstacles lists what would keep a job from being pushed, and needs no download to tell.
func (u *updater) obstacles(job Job, t *target) error {
	if job.Paused() != "" {
		return nil
	}
	errs := []error{job.Err, u.puller.Check(job.Descriptors, pull.Options{})}
	for _, private := range []bool{false, true} {
		if slices.ContainsFunc(job.Descriptors, func(d *snapshot.Descriptor) bool { return isPrivate(u.guard, d) == private }) {
			errs = append(errs, u.needStore(private))
		}
	}
	inputs, err := u.inputs(job, t)
	return errors.Join(append(errs, u.checkInputs(job, inputs), err)...)
}

// checkInputs lists the inputs that a job's new data cannot be built with.
func (u *updater) checkInputs(job Job, inputs []input) error {
	var errs []error
	for _, in := range inputs {
		_, unpinned := in.built.NeedsPull()
		switch {
		case isSample(in.built):
			errs = append(errs, u.checkNoMixing(job.Descriptors, in))
		case unpinned && !u.noBuild:
			errs = append(errs, fmt.Errorf("%s: the steps downstream also read %s, which is not pinned; %s",
				job.Name, in.step.URI, in.remedy()))
		}
	}
	return errors.Join(errs...)
}

func isSample(d *snapshot.Descriptor) bool { return d.Pin() != nil && d.Pin().Sample }

func hasRealData(d *snapshot.Descriptor) bool { return d != nil && d.Pin() != nil && !isSample(d) }

// checkNoMixing names the first step that reads both fresh data and a sample, if any does.
func (u *updater) checkNoMixing(fresh []*snapshot.Descriptor, sample input) error {
	tainted := snapshot.Dependants(u.graph, []*snapshot.Descriptor{sample.built})
	others := slices.DeleteFunc(slices.Clone(fresh), func(d *snapshot.Descriptor) bool { return d == sample.built })
	for _, step := range snapshot.Dependants(u.graph, others) {
		if slices.Contains(tainted, step) {
			return fmt.Errorf("%s would mix new data with the made-up sample in %s; %s", step.URI, sample.built.Path, sample.remedy())
		}
	}
	return nil
}

func (in input) remedy() string {
	name := strings.TrimSuffix(in.local.URI.Path(), "."+in.local.URI.Ext())
	commit := fmt.Sprintf(`'etl commit -m "Pin %s" %s'`, in.local.URI.Name(), in.local.Path)
	if _, unpinned := in.local.NeedsPull(); unpinned || isSample(in.local) {
		return fmt.Sprintf("run 'etl snapshot %s', then %s", name, commit)
	}
	return "this checkout has real data for it, so push that with " + commit
}

// distinct lists each problem once, however many jobs it stops.
func distinct(errs ...error) error {
	var lines []string
	for _, err := range errs {
		if err == nil {
			continue
		}
		for line := range strings.SplitSeq(err.Error(), "\n") {
			if !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
	}
	if len(lines) == 0 {
		return nil
	}
	return errors.New("nothing was downloaded, because:\n  " + strings.Join(lines, "\n  "))
}

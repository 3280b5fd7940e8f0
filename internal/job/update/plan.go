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

// dependants returns the data steps built from these descriptors, in run order.
func (r *run) dependants(descriptors []*snapshot.Descriptor) []*dag.Step {
	if r.graph == nil {
		return nil
	}
	var steps []*dag.Step
	for _, d := range descriptors {
		if step := d.StepIn(r.graph); step != nil {
			steps = append(steps, step)
		}
	}
	if len(steps) == 0 {
		return nil
	}
	return slices.DeleteFunc(r.graph.Downstream(steps), func(s *dag.Step) bool { return s.URI.Kind() == dag.Snapshot })
}

// input is another snapshot that a job's dependants read.
type input struct {
	step  *dag.Step
	local *snapshot.Descriptor
	// built has the remote's pin, since that is what the new data will be built with.
	built *snapshot.Descriptor
}

// inputs returns the snapshots behind the job's dependants, other than its own. With a nil t they are the checkout's.
func (r *run) inputs(job Job, t *target) ([]input, error) {
	dependants := r.dependants(job.Descriptors)
	if len(dependants) == 0 {
		return nil, nil
	}
	var inputs []input
	for _, step := range r.graph.Upstream(dependants) {
		if step.URI.Kind() != dag.Snapshot || slices.Contains(job.paths(), step.URI.Source()) {
			continue
		}
		local, err := snapshot.Load(r.ws.Sources, step.URI.Source())
		if err != nil {
			return nil, err
		}
		built, err := r.withRemotePin(t, local)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, input{step, local, built})
	}
	return inputs, nil
}

// withRemotePin returns local with the remote's pin, or the remote's whole descriptor if their sources differ.
func (r *run) withRemotePin(t *target, local *snapshot.Descriptor) (*snapshot.Descriptor, error) {
	if t == nil {
		return local, nil
	}
	theirs, err := r.descriptorAt(t.parent, local.Path)
	if theirs != nil && sameSource(local, theirs) {
		return withPinOf(local, theirs)
	}
	return cmp.Or(theirs, local), err
}

// obstacles lists what would keep a job from being pushed, and needs no download to tell.
func (r *run) obstacles(job Job, t *target) error {
	errs := []error{job.Err, r.puller.Check(job.Descriptors, pull.Options{})}
	for _, private := range []bool{false, true} {
		if slices.ContainsFunc(job.Descriptors, func(d *snapshot.Descriptor) bool { return isPrivate(r.guard, d) == private }) {
			errs = append(errs, r.needStore(private))
		}
	}
	inputs, err := r.inputs(job, t)
	return errors.Join(append(errs, r.checkInputs(job, inputs), err)...)
}

// checkInputs lists the inputs that a job's new data cannot be built with.
func (r *run) checkInputs(job Job, inputs []input) error {
	var errs []error
	for _, in := range inputs {
		_, unpinned := in.built.NeedsPull()
		switch {
		case isSample(in.built):
			errs = append(errs, r.checkNoMixing(job.Descriptors, in))
		case unpinned && !r.noBuild:
			errs = append(errs, fmt.Errorf("%s: the steps downstream also read %s, which is not pinned; %s",
				job.Name, in.step.URI, in.remedy()))
		}
	}
	return errors.Join(errs...)
}

func isSample(d *snapshot.Descriptor) bool { return d.Pin() != nil && d.Pin().Sample }

// checkNoMixing names the first step that reads both fresh data and a sample, if any does.
func (r *run) checkNoMixing(fresh []*snapshot.Descriptor, sample input) error {
	tainted := r.dependants([]*snapshot.Descriptor{sample.built})
	others := slices.DeleteFunc(slices.Clone(fresh), func(d *snapshot.Descriptor) bool { return d == sample.built })
	for _, step := range r.dependants(others) {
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

package site

import (
	"slices"

	"github.com/etl/etl/internal/job/status"
	"github.com/etl/etl/internal/model/meta"
)

const statusFile = "status.html"

type snapshotPage struct {
	page
	*entry
	Sources    []meta.Origin
	PulledFrom string
	Frozen     bool
	Users      []*entry
}

type statusPage struct {
	page
	Jobs      []jobView
	Snapshots []*entry
}

type jobView struct {
	status.Job
	Label, Meaning string
	Shown          []*entry // those of its snapshots that have a page
}

// Retrieved is the day on which a snapshot's pin was pulled, or "".
func (e *entry) Retrieved() string { return lastAccess([]meta.Origin{e.Snapshot.Origin}) }

func (e *entry) isOrigin(o meta.Origin) bool { return o == e.Snapshot.Origin }

func (w *writer) snapshotPage(e *entry) file {
	return file{e.Page(), func() ([]byte, error) {
		return w.render("snapshot.html", snapshotPage{
			page: w.page(e.Page(), e.Name(), e.Meta.Description), entry: e, Sources: []meta.Origin{e.Snapshot.Origin},
			PulledFrom: pulledFrom(e.descriptor), Frozen: e.descriptor.Frozen(), Users: e.users,
		})
	}}
}

func (w *writer) statusPage() file {
	snapshots := w.snapshots()
	p := statusPage{page: w.page(statusFile, "Status", "How the updates of this catalogue are going."), Snapshots: snapshots}
	for _, j := range w.Jobs {
		view := jobView{Job: j}
		view.Label, view.Meaning = inWords(j.State)
		view.Shown = slices.DeleteFunc(slices.Clone(snapshots), func(e *entry) bool { return e.Feed.Job != j.Name })
		p.Jobs = append(p.Jobs, view)
	}
	return file{statusFile, func() ([]byte, error) { return w.render("status.html", p) }}
}

// inWords describes a job's state to the public. Its reason is not for them, since it may name stores and paths.
func inWords(state status.State) (label, meaning string) {
	switch state {
	case status.OK:
		return "Working", ""
	case status.Held:
		return "Held", "A new release is waiting for a person to review it."
	case status.Failing:
		return "Failing", "Its last run failed, so the data is that of an earlier one."
	case status.Overdue:
		return "Overdue", "New data, or a run of the job, should have come by now."
	case status.Paused:
		return "Paused", "It is switched off for now."
	}
	return "Never run", "No run of it is on record."
}

// Package access decides who may have which data. It knows two restrictions.
//
// Private data is for the team alone. It never enters the public store or the
// cache, and it needs --private everywhere else. Data that is
// non_redistributable is not exported or offered for download, and is charted only on request.
//
// Privacy travels with the bytes: a descriptor says it of a pin, and index.json
// says it of built tables. Those say nothing less than the DAG does, and where
// the DAG says less than they do, the work stops. So editing the DAG, or
// switching branches, never makes bytes public that were private.
package access

import (
	"fmt"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/snapshot"
)

// IsPrivate reports whether a snapshot is private in one revision, by its descriptor or its DAG.
func IsPrivate(graph *dag.Graph, d *snapshot.Descriptor) bool {
	step := d.StepIn(graph)
	return d.URI.Private() || step != nil && step.URI.Private()
}

// CheckDescriptor fails if the DAG names as public a snapshot whose descriptor says that it is private.
func CheckDescriptor(step *dag.Step, d *snapshot.Descriptor) error {
	if d.URI.Private() && !step.URI.Private() {
		return fmt.Errorf("%s says is_public: false; write it as %s, or delete that line to make the data public", d.Path, d.URI)
	}
	return nil
}

// CheckBuilt fails if tables were built from private data, and the DAG would now have a public step read them.
func CheckBuilt(step *dag.Step, built *dataset.Manifest) error {
	if built.Private && !step.Restricted {
		return fmt.Errorf("%s was last built from private data, which this DAG does not give it; run without --only to build it again", step.URI)
	}
	return nil
}

package dag

import (
	"fmt"
	"path"
	"strings"
	"unicode"

	"github.com/etl/etl/internal/platform/suggest"
)

// URI names a step. Its methods assume that it came from ParseURI.
type URI string

// Kind is a scheme without its -private suffix.
type Kind string

// The kinds of step.
const (
	Snapshot  Kind = "snapshot"
	Data      Kind = "data"
	Grapher   Kind = "grapher"
	Warehouse Kind = "warehouse"
	Export    Kind = "export"
	GitHub    Kind = "github"
	ETag      Kind = "etag"
)

// Channels with a meaning of their own.
const (
	MeadowChannel  = "meadow"
	GardenChannel  = "garden"
	GrapherChannel = "grapher"
)

const privateSuffix = "-private"

// ParseURI checks the form of a URI. No part of a valid one can leave a folder.
func ParseURI(text string) (URI, error) {
	scheme, rest, found := strings.Cut(text, "://")
	if !found {
		return "", fmt.Errorf("%q is not a step URI; write it like data://garden/namespace/version/name", text)
	}
	u := URI(text)
	parts := strings.Count(rest, "/") + 1
	var form string
	var fits bool
	switch scheme {
	case "snapshot", "snapshot-private":
		form, fits = "namespace/version/name.ext", parts == 3 && len(path.Ext(rest)) > 1
	case "data", "data-private", "warehouse", "export":
		form, fits = "channel/namespace/version/name", parts == 4
	case "grapher":
		form, fits = "grapher/namespace/version/name", parts == 4 && u.Channel() == GrapherChannel
	case "github":
		form, fits = "owner/repository", parts >= 2
	case "etag":
		return u, nil
	default:
		schemes := []string{"snapshot", "snapshot-private", "data", "data-private", "grapher", "warehouse", "export", "github", "etag"}
		return "", fmt.Errorf("%q has an unknown scheme (known: %s)%s", text, strings.Join(schemes, ", "), suggest.Hint(scheme, schemes))
	}
	for part := range strings.SplitSeq(rest, "/") {
		if part == "" || part[0] == '.' || strings.ContainsFunc(part, forbidden) {
			fits = false
		}
	}
	if !fits {
		return "", fmt.Errorf("%q is malformed; write it as %s://%s, with no spaces and no part starting with a dot", text, scheme, form)
	}
	return u, nil
}

func forbidden(r rune) bool {
	return r == '\\' || r == ':' || unicode.IsSpace(r) || unicode.IsControl(r)
}

func (u URI) scheme() string {
	scheme, _, _ := strings.Cut(string(u), "://")
	return scheme
}

// Kind says what runs for u.
func (u URI) Kind() Kind { return Kind(strings.TrimSuffix(u.scheme(), privateSuffix)) }

// Loads reports whether steps of this kind load the warehouse.
func (k Kind) Loads() bool { return k == Grapher || k == Warehouse }

// Private reports whether u's scheme is private; see also Step.Restricted.
func (u URI) Private() bool { return strings.HasSuffix(u.scheme(), privateSuffix) }

// Path is u without its scheme.
func (u URI) Path() string { return string(u[len(u.scheme())+len("://"):]) }

// Channel is meadow, garden and so on; for a snapshot it is "snapshot".
func (u URI) Channel() string {
	if u.Kind() == Snapshot {
		return string(Snapshot)
	}
	channel, _, _ := strings.Cut(u.Path(), "/")
	return channel
}

// Namespace is usually the producer.
func (u URI) Namespace() string { return path.Base(path.Dir(path.Dir(u.Path()))) }

// Version is a date, a year or "latest".
func (u URI) Version() string { return path.Base(path.Dir(u.Path())) }

// Name is the short name, without a snapshot's extension.
func (u URI) Name() string {
	name := path.Base(u.Path())
	if u.Kind() == Snapshot {
		name, _, _ = strings.Cut(name, ".")
	}
	return name
}

// Ext is a snapshot's extension, without the first dot.
func (u URI) Ext() string {
	_, ext, _ := strings.Cut(path.Base(u.Path()), ".")
	return ext
}

// Source is where u is written in a workspace: a snapshot's descriptor, or
// the path that a step's files share before their first dot. Others have none.
func (u URI) Source() string {
	switch u.Kind() {
	case Snapshot:
		return "snapshots/" + u.Path() + ".dvc"
	case Data:
		return "steps/" + u.Path()
	case Export:
		return "steps/export/" + u.Path()
	}
	return ""
}

// OwidSteps holds the data steps of an owid/etl checkout.
const OwidSteps = "etl/steps/data"

// OwidSource is Source for a data step in an owid/etl checkout. It may also be a folder that holds the step's files.
func (u URI) OwidSource() string { return OwidSteps + "/" + u.Path() }

// Output is u's folder under data/, if it has one.
func (u URI) Output() string {
	switch u.Kind() {
	case Data:
		return u.Path()
	case Export:
		return "export/" + u.Path()
	}
	return ""
}

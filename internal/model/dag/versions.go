package dag

import (
	"path"
	"slices"
	"strings"
)

// Latest is the version of data that is updated in place.
const Latest = "latest"

// Family is what the versions of a step share.
func (u URI) Family() string {
	return string(u.Kind()) + "://" + path.Dir(path.Dir(u.Path())) + "/" + path.Base(u.Path())
}

// WithVersion returns the same step at another version, which must be a valid part of a URI.
func (u URI) WithVersion(version string) URI {
	return URI(u.scheme() + "://" + path.Dir(path.Dir(u.Path())) + "/" + version + "/" + path.Base(u.Path()))
}

// CompareVersions orders years and dates, with latest after all.
func CompareVersions(a, b string) int {
	switch {
	case a == b:
		return 0
	case a == Latest:
		return 1
	case b == Latest:
		return -1
	}
	return strings.Compare(a, b)
}

// Versions groups the steps that have files by Family, oldest first.
func (g *Graph) Versions() map[string][]*Step {
	families := map[string][]*Step{}
	for _, s := range g.Steps {
		if s.URI.Source() != "" {
			families[s.URI.Family()] = append(families[s.URI.Family()], s)
		}
	}
	for _, steps := range families {
		slices.SortFunc(steps, func(a, b *Step) int { return CompareVersions(a.URI.Version(), b.URI.Version()) })
	}
	return families
}

// Newest returns the last dated version of a step among versions, or the step itself if it is latest.
func (s *Step) Newest(versions map[string][]*Step) *Step {
	for _, other := range slices.Backward(versions[s.URI.Family()]) {
		if other == s || other.URI.Version() != Latest {
			return other
		}
	}
	return s
}

package regions

import (
	"fmt"
	"maps"
	"slices"

	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/platform/suggest"
)

// Adjustment defines a region, or changes the members of a standard one.
// Its names are entities, or regions that stand for their members.
type Adjustment struct {
	Add    []string `json:"add"`
	Remove []string `json:"remove"`
}

// membership resolves regions to the entities in them.
type membership struct {
	standard  map[string][]string
	custom    map[string]Adjustment
	resolving map[string]bool // to notice a region that contains itself
}

// standardMembers gives each aggregate of the atlas its countries. Income
// groups are there only if incomes, from country to group, is not nil.
func (a *Atlas) standardMembers(incomes map[string]string) map[string][]string {
	members := map[string][]string{}
	for _, r := range a.Regions {
		if r.Type == "income_group" && incomes != nil {
			members[r.Name] = append(members[r.Name], []string{}...)
		}
		if r.Type != "country" {
			continue
		}
		for _, region := range meta.Union(r.MemberOf, World, incomes[r.Name]) {
			members[region] = append(members[region], r.Name)
		}
	}
	return members
}

func (m *membership) names() []string {
	return meta.Union(slices.Sorted(maps.Keys(m.standard)), slices.Sorted(maps.Keys(m.custom))...)
}

func (m *membership) isRegion(name string) bool {
	_, standard := m.standard[name]
	_, custom := m.custom[name]
	return standard || custom
}

func (m *membership) of(name string) ([]string, error) {
	if !m.isRegion(name) {
		return []string{name}, nil
	}
	if m.resolving[name] {
		return nil, fmt.Errorf("the custom region %q contains itself; a standard region keeps its members without being added", name)
	}
	m.resolving[name] = true
	defer delete(m.resolving, name)

	members := slices.Clone(m.standard[name])
	for _, added := range m.custom[name].Add {
		more, err := m.of(added)
		if err != nil {
			return nil, err
		}
		members = meta.Union(members, more...)
	}
	for _, removed := range m.custom[name].Remove {
		fewer, err := m.of(removed)
		if err != nil {
			return nil, err
		}
		if !m.isRegion(removed) && !slices.Contains(members, removed) {
			return nil, fmt.Errorf("cannot remove %q from %q, where it is no member%s", removed, name, suggest.Hint(removed, members))
		}
		members = slices.DeleteFunc(members, func(member string) bool { return slices.Contains(fewer, member) })
	}
	return members, nil
}

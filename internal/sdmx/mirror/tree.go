package mirror

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/etl/etl/internal/platform/jsonfile"
	"github.com/etl/etl/internal/sdmx"
)

// node is a category or, without children, a dataset.
type node struct {
	Children []node `json:"children,omitempty"`
	Code     string `json:"code"`
	Name     string `json:"name,omitempty"`
}

// writeTree lists only datasets that are in the target, and categories that lead to one.
func (c Convert) writeTree(area *workArea, catalogue *sdmx.Structure, flows []mirrored) error {
	datasets := map[string]node{}
	known := *catalogue
	known.Dataflows = slices.Clone(known.Dataflows)
	for _, flow := range flows {
		known.Dataflows = append(known.Dataflows, flow.dataflow()) // it may have been withdrawn
		if outputSizes(filepath.Join(c.Target, flow.code))[0] > 0 {
			datasets[flow.ref().String()] = node{Code: flow.code, Name: flow.Name}
		}
	}
	tree, warnings, err := categoryTree(&known, datasets, c.Strict.Dataflows)
	if err != nil {
		return err
	}
	const shown = 20
	if len(warnings) > shown {
		warnings = append(warnings[:shown], fmt.Sprintf("and %d more", len(warnings)-shown))
	}
	for _, warning := range warnings {
		c.Observer.Note(treeFile + ": warning: " + warning)
	}
	return area.write(filepath.Join(c.Target, treeFile), jsonfile.Text(tree))
}

// categoryTree sorts datasets into their categories; those in none come last. The keys of datasets are references to flows.
func categoryTree(catalogue *sdmx.Structure, datasets map[string]node, strict bool) (tree []node, warnings []string, err error) {
	resolver := catalogue.Resolver(sdmx.Strict{Dataflows: strict})
	filed := map[*sdmx.Category][]node{}
	unfiled := maps.Clone(datasets)
	paths := map[*sdmx.CategoryScheme]map[string]*sdmx.Category{}
	for _, link := range catalogue.Categorisations {
		if class := link.Source.Class; class != "" && !strings.EqualFold(class, "Dataflow") {
			continue
		}
		flow := resolver.Dataflow(link.Source)
		if flow == nil && strict {
			return nil, nil, fmt.Errorf("categorisation %s names the dataflow %s, and the provider lists none with that id, agency and version; "+
				"without --strict-dataflow-refs it is matched by id, or left out", link.Ref, link.Source)
		}
		if flow == nil {
			continue
		}
		dataset, converted := datasets[flow.String()]
		if !converted {
			continue
		}
		scheme := resolver.CategoryScheme(link.Target)
		if scheme == nil {
			continue
		}
		if paths[scheme] == nil {
			paths[scheme] = categoryPaths(scheme)
		}
		category := paths[scheme][link.Target.Item]
		if category == nil {
			warnings = append(warnings, fmt.Sprintf("category %s, of %s, is not in its scheme or is there twice",
				link.Target, dataset.Code))
			continue
		}
		filed[category] = append(filed[category], dataset)
		delete(unfiled, flow.String())
	}

	schemes := slices.SortedFunc(maps.Keys(paths), func(a, b *sdmx.CategoryScheme) int { return sdmx.CompareRefs(a.Ref, b.Ref) })
	tree = []node{}
	for _, scheme := range schemes {
		children := branches(scheme.Categories, filed)
		if len(catalogue.CategorySchemes) == 1 {
			tree = append(tree, children...)
		} else if len(children) > 0 {
			tree = append(tree, node{children, scheme.ID, scheme.Name.String()})
		}
	}
	return append(tree, byCode(slices.Collect(maps.Values(unfiled)))...), append(resolver.Warnings, warnings...), nil
}

// categoryPaths finds a category by its dotted path or, as INSEE writes it, by
// its own id where no other has that.
func categoryPaths(scheme *sdmx.CategoryScheme) map[string]*sdmx.Category {
	byID, byPath := map[string]*sdmx.Category{}, map[string]*sdmx.Category{}
	var walk func(prefix string, categories []sdmx.Category)
	walk = func(prefix string, categories []sdmx.Category) {
		for i := range categories {
			category := &categories[i]
			byPath[prefix+category.ID] = category
			if _, twice := byID[category.ID]; twice {
				byID[category.ID] = nil
			} else {
				byID[category.ID] = category
			}
			walk(prefix+category.ID+".", category.Categories)
		}
	}
	walk("", scheme.Categories)
	maps.Copy(byID, byPath)
	return byID
}

func branches(categories []sdmx.Category, filed map[*sdmx.Category][]node) (nodes []node) {
	for i := range categories {
		category := &categories[i]
		if children := append(branches(category.Categories, filed), byCode(filed[category])...); len(children) > 0 {
			nodes = append(nodes, node{children, category.ID, category.Name.String()})
		}
	}
	return nodes
}

func byCode(datasets []node) []node {
	slices.SortFunc(datasets, func(a, b node) int { return cmp.Compare(a.Code, b.Code) })
	return slices.CompactFunc(datasets, func(a, b node) bool { return a.Code == b.Code })
}

package dataset

import "github.com/etl/etl/internal/model/meta"

// cleanAddresses removes whatever may be a secret from the addresses of m's origins and licences.
// It is done as a dataset is described, so that no file, export, warehouse or page that is made from it can have one.
func (m *Manifest) cleanAddresses() {
	origins, licenses := once(meta.Origin.Publishable), once(meta.License.Publishable)
	m.Meta.Licenses = mapDistinct(m.Meta.Licenses, licenses)
	for _, t := range m.Tables {
		for i := range t.Columns {
			c := &t.Columns[i].Meta
			c.Origins = mapDistinct(c.Origins, origins)
			c.License, c.Licenses = licenses(c.License), mapDistinct(c.Licenses, licenses)
		}
	}
}

// once remembers the results of f, since thousands of columns may share a few origins.
func once[T comparable](f func(T) T) func(T) T {
	results := map[T]T{}
	return func(item T) T {
		result, known := results[item]
		if !known {
			result = f(item)
			results[item] = result
		}
		return result
	}
}

// mapDistinct returns what f gives for each item, without repeats. It leaves list as it is, since inputs share it.
func mapDistinct[T comparable](list []T, f func(T) T) []T {
	results := list[:0:0]
	for _, item := range list {
		results = meta.Union(results, f(item))
	}
	return results
}

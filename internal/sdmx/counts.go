package sdmx

// Counts tells how much a structure message holds.
type Counts struct {
	Dataflows       int `json:"dataflows"`
	DataStructures  int `json:"data_structures"`
	Dimensions      int `json:"dimensions"`
	Codelists       int `json:"codelists"`
	Codes           int `json:"codes"`
	CategorySchemes int `json:"category_schemes"`
	Categories      int `json:"categories"` // at every depth
	Categorisations int `json:"categorisations"`
}

// Counts counts the artefacts and their items.
func (s *Structure) Counts() Counts {
	c := Counts{Dataflows: len(s.Dataflows), DataStructures: len(s.DataStructures), Codelists: len(s.Codelists), CategorySchemes: len(s.CategorySchemes)}
	for _, d := range s.DataStructures {
		c.Dimensions += len(d.Dimensions)
	}
	for _, list := range s.Codelists {
		c.Codes += len(list.Codes)
	}
	for _, scheme := range s.CategorySchemes {
		c.Categories += countCategories(scheme.Categories)
	}
	c.Categorisations = len(s.Categorisations)
	return c
}

func countCategories(categories []Category) int {
	n := len(categories)
	for _, c := range categories {
		n += countCategories(c.Categories)
	}
	return n
}

package meta

import "slices"

// ExportFormats lists the kinds of file that an export writes, each once.
func (s *Spec) ExportFormats() []string {
	if len(s.Formats) == 0 {
		return []string{"csv"}
	}
	return Union(nil, s.Formats...)
}

func (s *Spec) hasUnknownFormat() bool {
	return slices.ContainsFunc(s.Formats, func(format string) bool {
		return !slices.Contains([]string{"csv", "xlsx", "parquet"}, format)
	})
}

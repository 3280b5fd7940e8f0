package testkit

import "os"

// Rounds is how often a seeded test repeats: quick, or thorough where ETL_THOROUGH is set.
func Rounds(quick, thorough int) int {
	if os.Getenv("ETL_THOROUGH") != "" {
		return thorough
	}
	return quick
}

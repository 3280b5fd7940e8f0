// Package unpack holds the limits on what compressed input may unpack to, so that
// a damaged or hostile archive is refused before it fills the disk or the memory.
package unpack

import "fmt"

const (
	// MaxInMemory is the most that an archive may unpack to if it is then held in memory.
	MaxInMemory = 2 << 30

	maxRatio  = 500      // Deflate reaches 1,032 on a run of one byte, which no real table is.
	freeBytes = 64 << 20 // Any input may unpack to this much more, whatever its ratio.
	maxBytes  = 256 << 30
)

// Check refuses input that has grown out of proportion to its packed size. If the
// files of one archive are checked one by one, files says how many there are,
// because they share one allowance. The caller adds the name and the remedy.
func Check(packed, unpacked int64, files int) error {
	switch {
	case unpacked > freeBytes/int64(max(files, 1))+maxRatio*packed:
		return fmt.Errorf("it unpacks to more than the limit of %d times its size", maxRatio)
	case unpacked > max(maxBytes, packed):
		return fmt.Errorf("it unpacks to more than the limit of %d GiB", maxBytes>>30)
	}
	return nil
}

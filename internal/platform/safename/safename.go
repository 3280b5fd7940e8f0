// Package safename turns ids that others chose into names of files.
package safename

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// Three names and their separators fit the 255 bytes that file systems allow.
const maxLength = 80

// Of returns a name that is one visible path element, or empty for an empty id.
// An SDMX id is its own name, and different ids get different names.
func Of(id string) string {
	var name strings.Builder
	for i := range len(id) {
		c := id[i]
		isLetter := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
		isInnerDot := c == '.' && i > 0 // A leading dot would hide the file.
		if isLetter || isInnerDot || strings.IndexByte("0123456789_@$-", c) >= 0 {
			name.WriteByte(c)
		} else {
			fmt.Fprintf(&name, "%%%02X", c)
		}
	}
	if name.Len() > maxLength {
		return name.String()[:maxLength-len(Tag(id))] + Tag(id)
	}
	return name.String()
}

// Tag returns a suffix that tells id from others, even where case is ignored.
func Tag(id string) string {
	sum := sha256.Sum256([]byte(id))
	return fmt.Sprintf("~%x", sum[:5])
}

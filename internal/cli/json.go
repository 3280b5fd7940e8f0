package cli

import (
	"encoding/json"
	"io"
)

// printJSON writes the result of a --json command.
func printJSON[T any](w io.Writer, result T) error {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	return enc.Encode(result)
}

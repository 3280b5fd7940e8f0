// Package jsonfile reads and formats the JSON files that etl stores for people and other programs to read.
package jsonfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
)

// Read decodes the file at path into value. An editor may have added a byte order mark.
func Read[T any](path string, value *T) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), value); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// Text returns value as indented JSON. It is only for types that always encode, so not for floats that may be NaN.
func Text[T any](value T) []byte {
	var text bytes.Buffer
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	_ = enc.Encode(value)
	return text.Bytes()
}

// Quote returns text as a JSON string, which is also one in YAML.
func Quote(text string) string { return string(bytes.TrimSpace(Text(text))) }

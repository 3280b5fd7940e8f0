package process

import "strings"

// ShellWord quotes a word of a command line that is printed for someone to run, unless a shell would leave it as it is.
func ShellWord(word string) string {
	if word != "" && strings.Trim(strings.ToLower(word), "abcdefghijklmnopqrstuvwxyz0123456789-_./") == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

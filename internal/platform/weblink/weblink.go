// Package weblink finds the parts of a web address that may be a secret, such as a login or an API key.
package weblink

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// secretNames are the endings of parameters' names that surely mean a secret.
const secretNames = `api[_-]?key|token|secret|password|signature`

// HoldsSecret reports whether an address has a login, or a parameter that is surely a secret.
// It is for refusing an address, where a wrong guess would stop the user.
func HoldsSecret(address *url.URL) bool {
	return address.User != nil || hasName(address.RawQuery, secretNames)
}

// Publishable returns an address without its login, and without each parameter that may be a secret.
// It removes more than HoldsSecret finds, since a wrong guess here only makes a link less exact.
// It works on the text, so that an address that does not parse is cleaned too, and the rest stays as it was written.
func Publishable(address string) string {
	if strings.Contains(address, "@") {
		address = regexp.MustCompile(`://[^/?#\s]*@`).ReplaceAllString(address, "://")
	}
	address, fragment := cutBefore(address, "#")
	page, query := cutBefore(address, "?")
	return page + withoutSecrets(query) + withoutSecrets(fragment)
}

// cutBefore is strings.Cut, except that the second part keeps the separator.
func cutBefore(text, separator string) (before, rest string) {
	before, _, _ = strings.Cut(text, separator)
	return before, text[len(before):]
}

// withoutSecrets takes a list of parameters with the ? or # before it.
func withoutSecrets(list string) string {
	if !strings.Contains(list, "=") {
		return list
	}
	kept := slices.DeleteFunc(strings.Split(list[1:], "&"), mayBeSecret)
	if len(kept) == 0 {
		return ""
	}
	return list[:1] + strings.Join(kept, "&")
}

func mayBeSecret(parameter string) bool {
	const likelyNames = `key|auth|authorization|credential|passwd|pwd|\bpass|\bsig|session|(app|client|session|user)[_-]?id`
	_, value, _ := strings.Cut(parameter, "=")
	return hasName(parameter, secretNames+"|"+likelyNames) || looksRandom(value)
}

func hasName(parameters, endings string) bool {
	return parameters != "" && regexp.MustCompile(`(?i)(`+endings+`)=`).MatchString(parameters)
}

// looksRandom reports whether a value is long, and has letters next to digits more than once.
// Keys that a machine has issued do. Names such as nama_10_gdp_2020 keep them apart.
func looksRandom(value string) bool {
	const shortestKey = 16
	if unescaped, err := url.QueryUnescape(value); err == nil {
		value = unescaped
	}
	return len(value) >= shortestKey && len(regexp.MustCompile(`(?i)[a-z]\d|\d[a-z]`).FindAllString(value, 2)) == 2
}

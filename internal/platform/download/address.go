package download

import (
	"net/url"
	"regexp"
)

// HoldsSecret reports whether an address has a login, or a parameter that is named like a key.
func HoldsSecret(address *url.URL) bool {
	if address.User != nil {
		return true
	}
	const secretParameter = `(?i)(^|&)[\w-]*(api[_-]?key|token|secret|password|signature)=`
	return address.RawQuery != "" && regexp.MustCompile(secretParameter).MatchString(address.RawQuery)
}

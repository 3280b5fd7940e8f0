package rest

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/etl/etl/internal/model/sdmxquery"
	"github.com/etl/etl/internal/platform/workspace"
)

// ParseURL reads a data address, as a provider's own explorer offers it. The
// client, which cannot make requests, is nil if the address is no provider's.
func ParseURL(address string, configured map[string]workspace.Provider) (*Client, sdmxquery.Query, error) {
	address, params, _ := strings.Cut(address, "?")
	_, address, _ = strings.Cut(address, "://")
	for _, id := range IDs(configured) {
		c, err := Open(id, configured, workspace.Provider{}, nil)
		if err != nil {
			continue // its own commands report it
		}
		for _, base := range []string{c.URL, builtin(id).URL, builtin(id).V2.URL} {
			_, base, _ = strings.Cut(base, "://")
			if path, found := strings.CutPrefix(address, base+"/data/"); found && base != "" {
				q, err := c.pasted(path, params)
				return c, q, err
			}
		}
	}
	return nil, sdmxquery.Query{}, nil
}

func (c *Client) pasted(path, params string) (sdmxquery.Query, error) {
	path, err := url.PathUnescape(path)
	values, valuesErr := url.ParseQuery(params)
	if err := errors.Join(err, valuesErr); err != nil {
		return sdmxquery.Query{}, fmt.Errorf("the address is malformed: %w", err)
	}
	parts := append(strings.Split(path, "/"), "", "", "", "")
	q := sdmxquery.Query{Dataflow: parts[0], Key: sdmxquery.Key{Text: parts[1]}}
	if parts[0] == "dataflow" {
		q = sdmxquery.Query{Agency: parts[1], Dataflow: parts[2], Version: parts[3], Key: sdmxquery.Key{Text: parts[4]}}
	}
	q = q.Split()
	if strings.Trim(q.Version, "+~*") == "" {
		q.Version = ""
	}
	if q.Agency == "*" || q.Agency == "all" {
		q.Agency = ""
	}
	if strings.Trim(q.Key.String(), ".*") == "" {
		q.Key.Text = ""
	}
	q.Params = map[string]string{}
	// These choose how the data is written, which is the client's business.
	layout := []string{
		"format", "formatversion", "compress", "compressed", "dimensionatobservation", "labels",
		"lang", "locale", "detail", "attributes", "measures", "returndata",
	}
	for name := range values {
		value := strings.Join(values[name], ",")
		dimension, isFilter := strings.CutPrefix(strings.TrimSuffix(name, "]"), "c[")
		switch {
		case slices.Contains(layout, strings.ToLower(name)):
		case !isFilter || c.isV2():
			// A + in a query arrives as a space.
			q.Params[name] = strings.ReplaceAll(value, " ", "+")
		case !addFilter(&q, dimension, value):
			return q, fmt.Errorf("the filter %s=%s needs the second version of the API; set providers.%s.api to v2 in etl.yml",
				name, value, c.ID)
		}
	}
	return q, nil
}

// addFilter translates a v2 filter into a v1 key or parameters, and tells whether that was possible.
func addFilter(q *sdmxquery.Query, dimension, value string) bool {
	if dimension == "TIME_PERIOD" {
		for _, bound := range strings.FieldsFunc(value, func(r rune) bool { return r == ' ' || r == '+' }) {
			operator, period, _ := strings.Cut(bound, ":")
			name := map[string]string{"ge": "startPeriod", "le": "endPeriod"}[operator]
			if name == "" || strings.Contains(period, ",") {
				return false
			}
			q.Params[name] = period
		}
		return true
	}
	if q.Key.Text != "" || strings.ContainsAny(value, ": ") {
		return false
	}
	if q.Key.Codes == nil {
		q.Key.Codes = map[string][]string{}
	}
	q.Key.Codes[dimension] = strings.Split(value, ",")
	return true
}

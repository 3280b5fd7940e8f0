package rest

import (
	"cmp"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/etl/etl/internal/model/sdmxquery"
	"github.com/etl/etl/internal/platform/download"
)

const (
	dataPathV1      = "/data/{flow}/{key}"
	dataPathV2      = "/data/dataflow/{agency}/{id}/{version}/{key}"
	structurePathV1 = "/{type}/{agency}/{id}/{version}"
)

// address fills in a path. Parts of q that are empty stand for any, or the newest.
func (c *Client) address(template, kind string, q sdmxquery.Query, params map[string]string) string {
	anything, newest, everything := "all", "latest", ""
	if c.isV2() {
		anything, newest, everything = "*", "~", "*"
	}
	flow := cmp.Or(q.Agency, anything) + "," + q.Dataflow + "," + q.Version
	filled := strings.NewReplacer(
		"{type}", segment(kind), "{flow}", segment(strings.TrimPrefix(strings.TrimSuffix(flow, ","), "all,")),
		"{agency}", segment(cmp.Or(q.Agency, anything)), "{id}", segment(cmp.Or(q.Dataflow, anything)), "{id?}", segment(q.Dataflow),
		"{version}", segment(cmp.Or(q.Version, newest)), "{key}", segment(cmp.Or(q.Key.Text, everything)),
	).Replace(template)

	address := c.base(q) + "/" + strings.Join(strings.FieldsFunc(filled, func(r rune) bool { return r == '/' }), "/")
	if strings.HasSuffix(template, "/") {
		address += "/"
	}
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(params)) {
		if params[name] != "" {
			pairs = append(pairs, url.QueryEscape(name)+"="+parameter(params[name]))
		}
	}
	return strings.TrimSuffix(address+"?"+strings.Join(pairs, "&"), "?")
}

// base is the address of the API that serves q's dataflow.
func (c *Client) base(q sdmxquery.Query) string {
	if q.Base != "" {
		return q.Base
	}
	if e := c.Elsewhere; e.Prefix != "" && strings.HasPrefix(strings.ToUpper(q.Dataflow), e.Prefix) {
		return strings.Replace(c.URL, e.From, e.To, 1)
	}
	return c.URL
}

// queueBase is base up to its last /sdmx/, which may be inside a variable.
func (c *Client) queueBase(q sdmxquery.Query) string {
	base := c.base(q)
	if i := strings.LastIndex(base, "/sdmx/"); i >= 0 {
		return base[:i]
	}
	expanded, _ := download.ExpandURL(base) // it has just been asked
	if i := strings.LastIndex(expanded, "/sdmx/"); i >= 0 {
		return base + strings.Repeat("/..", strings.Count(expanded[i:], "/"))
	}
	return base
}

// segment keeps the punctuation of SDMX literal, which some servers demand.
func segment(text string) string {
	return strings.NewReplacer("%2C", ",", "%2A", "*").Replace(url.PathEscape(text))
}

// parameter escapes all but ${VARIABLE}, commas and colons.
func parameter(value string) string {
	value = strings.NewReplacer("%2C", ",", "%3A", ":").Replace(url.QueryEscape(value))
	if !strings.Contains(value, "%24%7B") {
		return value
	}
	return regexp.MustCompile(`%24%7B(\w+)%7D`).ReplaceAllString(value, "$${$1}")
}

func (c *Client) dataAddress(q sdmxquery.Query) string {
	params := merged(c.Params, q.Params)
	if c.isV2() && params["c[TIME_PERIOD]"] == "" {
		var bounds []string
		for _, bound := range [][2]string{{"startPeriod", "ge:"}, {"endPeriod", "le:"}} {
			if period := params[bound[0]]; period != "" {
				bounds = append(bounds, bound[1]+period)
				delete(params, bound[0])
			}
		}
		params["c[TIME_PERIOD]"] = strings.Join(bounds, "+")
	}
	return c.address(c.Paths.Data, "", q, params)
}

const media = "application/vnd.sdmx."

// dataAccept returns the Accept header of data requests, or "" if the setting is not valid.
func (c *Client) dataAccept() string {
	csv, xml, json := media+"data+csv;version=1.0.0", media+"structurespecificdata+xml;version=2.1", media+"data+json;version=1.0.0"
	generic := media + "genericdata+xml;version=2.1"
	if c.isV2() {
		csv, xml, json = media+"data+csv;version=2.0.0", media+"data+xml;version=3.0.0", media+"data+json;version=2.0.0"
		generic = xml
	}
	if strings.Contains(c.Accept, "/") {
		return c.Accept
	}
	return map[string]string{
		"": csv + ", " + xml + ";q=0.9, */*;q=0.5", "csv": csv, "xml": xml, "generic": generic, "json": json,
	}[c.Accept]
}

func (c *Client) structureAccept() string {
	version := "2.1"
	if c.isV2() {
		version = "3.0.0"
	}
	return media + "structure+xml;version=" + version + ", application/xml;q=0.9, */*;q=0.5"
}

// Package rest is a client of SDMX REST APIs, v1 and v2. What sets one provider
// apart from another is data: see [workspace.Provider].
//
// A query goes [Client.Signal] (has it changed?), [Client.Describe] (its
// structure), [Client.Download], [Dataset.Read]. Responses are saved as they came.
package rest

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/etl/etl/internal/platform/download"
	"github.com/etl/etl/internal/platform/workspace"
)

//go:embed providers/*.yml
var providerFiles embed.FS

// known is a built-in provider. Its file has the keys of a provider in etl.yml, and some more.
type known struct {
	workspace.Provider `yaml:",inline"`
	V2                 workspace.Provider // what differs under api: v2
	// Constrained says that it refuses a key with a code that the dataflow's content constraint lacks.
	Constrained bool
	// For dataflows whose ids start with Prefix, To replaces From in the base address.
	Elsewhere struct{ Prefix, From, To string }
}

// builtin returns the built-in provider with this id, or the zero value if there is none.
func builtin(id string) (provider known) {
	text, _ := providerFiles.ReadFile("providers/" + id + ".yml")
	_ = yaml.Unmarshal(text, &provider) // A test checks that each file decodes.
	return provider
}

// Client asks one provider. It is safe for concurrent use.
type Client struct {
	ID string
	known
	downloads    *download.Client
	queueTimeout time.Duration
}

// IDs lists the built-in and the configured providers.
func IDs(configured map[string]workspace.Provider) []string {
	var ids []string
	files, _ := providerFiles.ReadDir("providers") // The folder is embedded.
	for _, file := range files {
		ids = append(ids, strings.TrimSuffix(file.Name(), ".yml"))
	}
	for id := range configured {
		ids = append(ids, strings.ToUpper(id))
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Open returns the client of a provider, whose id may be in any case. Settings in
// etl.yml replace the built-in ones, and override replaces both. It contacts nothing.
func Open(id string, configured map[string]workspace.Provider, override workspace.Provider, downloads *download.Client) (*Client, error) {
	c := &Client{ID: strings.ToUpper(id), downloads: downloads}
	var own workspace.Provider
	for _, name := range slices.Sorted(maps.Keys(configured)) {
		if strings.EqualFold(name, id) {
			own = overlay(own, configured[name])
		}
	}
	own = overlay(own, override)
	c.known = builtin(c.ID)
	if own.API == "v2" {
		c.Provider = overlay(c.Provider, c.V2)
	}
	if isLoopback(own.URL) {
		c.PerMinute, c.PerHour, c.Parallel = 0, 0, 0 // the limits are those of the provider's host
	}
	c.Provider = overlay(c.Provider, own)
	if c.URL == "" && !slices.Contains(IDs(configured), c.ID) {
		ids := IDs(configured)
		return nil, fmt.Errorf("unknown provider %q%s The providers are %s; add another under providers in etl.yml",
			id, hint(id, ids), strings.Join(ids, ", "))
	}
	if err := c.complete(); err != nil {
		return nil, fmt.Errorf("provider %s: %w", c.ID, err)
	}
	return c, nil
}

// complete fills in the defaults and checks the rest.
func (c *Client) complete() (err error) {
	c.API, c.Provider.Signal, c.Name = cmp.Or(c.API, "v1"), cmp.Or(c.Provider.Signal, "none"), cmp.Or(c.Name, c.ID)
	c.URL = strings.TrimRight(c.URL, "/")
	if c.isV2() {
		c.Paths.Data, c.Paths.Structure = cmp.Or(c.Paths.Data, dataPathV2), cmp.Or(c.Paths.Structure, "/structure"+structurePathV1)
	}
	c.Paths.Data, c.Paths.Structure = cmp.Or(c.Paths.Data, dataPathV1), cmp.Or(c.Paths.Structure, structurePathV1)
	c.queueTimeout, err = time.ParseDuration(cmp.Or(c.QueueTimeout, "1h"))
	kind, names := c.signalKind()
	switch {
	case !strings.HasPrefix(c.URL, "http://") && !strings.HasPrefix(c.URL, "https://") && !strings.HasPrefix(c.URL, "${"):
		return fmt.Errorf("url is %q; give the API's base, such as https://sdmx.example.org/rest", download.Shown(c.URL))
	case strings.Contains(c.URL, "?"):
		return errors.New("url has a query; give the API's base alone, and the rest as params or headers")
	case c.API != "v1" && c.API != "v2":
		return fmt.Errorf("api is %q; write v1 (SDMX 2.1) or v2 (SDMX 3)", c.API)
	case c.dataAccept() == "":
		return fmt.Errorf("accept is %q; write csv, xml, generic, json or a media type", c.Accept)
	case !slices.Contains([]string{"annotation", "attribute", "constraint", "catalogue", "http", "none"}, kind),
		(kind == "annotation" || kind == "attribute") != (len(names) > 0):
		return fmt.Errorf("signal is %q; write annotation:TYPE, attribute:ID, constraint, catalogue, http or none", c.Provider.Signal)
	case c.PerMinute < 0 || c.PerHour < 0 || c.Parallel < 0 || c.MaxObservations < 0 || c.PerMinute > 0 && c.PerHour > 0:
		return errors.New("give one of requests_per_minute and requests_per_hour, and no limit below 1")
	case err != nil:
		return fmt.Errorf("queue_timeout is %q; write it like 30m", c.QueueTimeout)
	}
	return nil
}

func (c *Client) isV2() bool { return c.API == "v2" }

func overlay(base, over workspace.Provider) workspace.Provider {
	for to, from := range map[*string]string{
		&base.URL: over.URL, &base.API: over.API, &base.Agency: over.Agency, &base.Name: over.Name,
		&base.Region: over.Region, &base.Website: over.Website, &base.TermsOfUse: over.TermsOfUse,
		&base.Accept: over.Accept, &base.Signal: over.Signal, &base.QueueTimeout: over.QueueTimeout,
		&base.Paths.Data: over.Paths.Data, &base.Paths.Structure: over.Paths.Structure, &base.Paths.Catalogue: over.Paths.Catalogue,
	} {
		*to = cmp.Or(from, *to)
	}
	if over.PerMinute != 0 || over.PerHour != 0 {
		base.PerMinute, base.PerHour = over.PerMinute, over.PerHour
	}
	base.Bans, base.MaxObservations = base.Bans || over.Bans, cmp.Or(over.MaxObservations, base.MaxObservations)
	base.Parallel = cmp.Or(over.Parallel, base.Parallel)
	base.Params, base.Headers = merged(base.Params, over.Params), merged(base.Headers, over.Headers)
	return base
}

func merged(layers ...map[string]string) map[string]string {
	all := map[string]string{}
	for _, layer := range layers {
		maps.Copy(all, layer)
	}
	return all
}

func isLoopback(address string) bool {
	address, _ = download.ExpandURL(address) // reported by the first request
	u, err := url.Parse(address)
	return err == nil && (u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback())
}

func (c *Client) pace() download.Pace {
	pace := download.Pace{Requests: c.PerMinute, Per: time.Minute, Parallel: c.Parallel}
	if c.PerHour > 0 {
		pace.Requests, pace.Per = c.PerHour, time.Hour
	}
	if c.Bans && pace.Requests > 0 {
		pace.Requests, pace.Per = 1, pace.Per/time.Duration(pace.Requests)
	}
	return pace
}

package workspace

import (
	"os"
	"path/filepath"
	"time"

	"github.com/etl/etl/internal/platform/download"
)

// Provider is an SDMX web service. For a built-in one, keys that are set override its own.
type Provider struct {
	URL             string            `yaml:"url" json:"url" doc:"The base address of the REST API."`
	API             string            `yaml:"api" json:"api" doc:"v1 (SDMX 2.1) or v2 (SDMX 3). Default: v1."`
	Agency          string            `yaml:"agency" json:"agency,omitempty" doc:"The agency of a dataflow that names none. Default: any."`
	Name            string            `yaml:"name" json:"name,omitempty"`
	Region          string            `yaml:"region" json:"region,omitempty" doc:"The area that the provider covers."`
	Website         string            `yaml:"website" json:"website,omitempty"`
	TermsOfUse      string            `yaml:"terms_of_use" json:"terms_of_use,omitempty"`
	Accept          string            `yaml:"accept" json:"-" doc:"The format to ask for data in: csv, xml, generic, json or a media type. Default: any, SDMX-CSV first."`
	Params          map[string]string `yaml:"params" json:"-" doc:"Query parameters of every data request. An empty value removes a built-in one."`
	Headers         map[string]string `yaml:"headers" json:"-" doc:"Headers of every request. ${NAME} is a secret from the environment."`
	Signal          string            `yaml:"signal" json:"signal,omitempty" doc:"The cheap sign of an update: annotation:TYPE[,TYPE], attribute:ID, constraint, catalogue, http or none."`
	PerMinute       int               `yaml:"requests_per_minute" json:"requests_per_minute,omitempty" doc:"The most requests in any minute."`
	PerHour         int               `yaml:"requests_per_hour" json:"requests_per_hour,omitempty" doc:"The most requests in any hour."`
	Parallel        int               `yaml:"parallel" json:"parallel,omitempty" doc:"The most requests at once. Default: 4."`
	Bans            bool              `yaml:"bans" json:"-" doc:"It bans those who pass its limit, so requests are evenly spaced and HTTP 429 is never retried."`
	MaxObservations int               `yaml:"max_observations" json:"-" doc:"Where it cuts a reply off. A reply of this size is asked for again, in parts."`
	QueueTimeout    string            `yaml:"queue_timeout" json:"-" doc:"How long to wait for a queued request. Default: 1h."`
	Paths           Paths             `yaml:"paths" json:"-" doc:"For a service that departs from the standard's addresses."`
}

// Paths are appended to a Provider's URL.
type Paths struct {
	Data      string `yaml:"data" doc:"With {flow}, {agency}, {id}, {version} and {key}. Default in v1: /data/{flow}/{key}."`
	Structure string `yaml:"structure" doc:"With {type}, {agency}, {id} and {version}; {id?} is empty where any id will do. Default in v1: /{type}/{agency}/{id}/{version}."`
	Catalogue string `yaml:"catalogue" doc:"A list of tables in Statistics Canada's layout, used in place of the list of dataflows."`
}

// Download tunes requests to producers. Its defaults belong to package download, since mirrors use them too.
type Download struct {
	Attempts     int           `yaml:"attempts" doc:"Tries of one request. Default: 5."`
	Backoff      time.Duration `yaml:"backoff" doc:"The first wait before trying again or polling a queue; it doubles each time. Default: 500ms."`
	StallTimeout time.Duration `yaml:"stall_timeout" doc:"How long a server may send nothing. Default: 5m."`
	MaxSize      Size          `yaml:"max_size" doc:"The largest download. Default: 50GB, or 5GB where the server does not announce the size."`
}

// Client returns the client that these settings describe.
func (d Download) Client(observer download.Observer) *download.Client {
	o := download.Options{
		Observer: observer,
		Attempts: d.Attempts,
		Backoff:  d.Backoff,
		Stall:    d.StallTimeout,
		MaxBytes: int64(d.MaxSize),
	}
	// Limits count against the machine, whichever workspace asks.
	if cache, err := os.UserCacheDir(); err == nil {
		o.PaceDir = filepath.Join(cache, "etl", "pace")
	}
	return download.New(o)
}

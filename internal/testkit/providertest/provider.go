// Package providertest is an SDMX provider on loopback, for tests and benchmarks.
//
// It answers the addresses of every built-in provider, in v1 and v2. As real
// ones do, it sends the same data as other bytes each time: a new header, a new
// LAST UPDATE and another order of rows.
package providertest

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
)

// Kind sorts requests.
type Kind string

// The kinds of request.
const (
	Any       Kind = ""
	Data      Kind = "data"
	Structure Kind = "structure" // of one dataflow
	Signal    Kind = "signal"    // one dataflow without references, or its constraint
	List      Kind = "list"      // all dataflows, categorisations and so on
	Queue     Kind = "queue"     // a job's status or result
)

// Request is one that the Provider got.
type Request struct {
	Kind   Kind
	Flow   string // the id as asked, if any
	URL    string // the path below Provider.URL, and the query
	Header http.Header
}

// Provider is the server. Its methods are safe for concurrent use.
type Provider struct {
	URL    string // the base of the API
	server *httptest.Server

	mu         sync.Mutex
	flows      map[string][]Flow // by upper-case id
	lists      map[string][]byte
	faults     map[Kind][]Fault
	jobs       map[string]*job
	requests   []Request
	hook       func(Request)
	validators bool
}

const base = "/api/dissemination/sdmx/2.1"

// Start serves flows until Close.
func Start(flows ...Flow) *Provider {
	p := &Provider{flows: map[string][]Flow{}, lists: map[string][]byte{}, faults: map[Kind][]Fault{}, jobs: map[string]*job{}}
	p.server = httptest.NewServer(http.HandlerFunc(p.serve))
	p.URL = p.server.URL + base
	p.Put(flows...)
	return p
}

// Close stops the server.
func (p *Provider) Close() {
	p.server.CloseClientConnections()
	p.server.Close()
}

func (p *Provider) locked(do func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	do()
}

// Put adds flows, or replaces those of the same agency, id and version. It keeps
// their slices, so do not change those while a request may be in progress.
func (p *Provider) Put(flows ...Flow) {
	p.locked(func() {
		for _, f := range flows {
			id := strings.ToUpper(f.ID)
			others := slices.DeleteFunc(p.flows[id], func(old Flow) bool { return old.agency() == f.agency() && old.version() == f.version() })
			p.flows[id] = append(others, f)
		}
	})
}

// Remove withdraws every flow with this id.
func (p *Provider) Remove(id string) { p.locked(func() { delete(p.flows, strings.ToUpper(id)) }) }

// PutList sets the answer to a request for all of one type, such as
// categoryscheme. Without it, dataflow lists the flows and the others are a 404.
func (p *Provider) PutList(structureType string, message []byte) {
	p.locked(func() { p.lists[structureType] = message })
}

// UseValidators makes responses carry an ETag, and so allows a 304.
func (p *Provider) UseValidators() { p.locked(func() { p.validators = true }) }

// OnRequest sets a function to call before each request is answered. It may call Put.
func (p *Provider) OnRequest(hook func(Request)) { p.locked(func() { p.hook = hook }) }

// Fail spoils the next requests of a kind, one for each fault, in place of any set before.
func (p *Provider) Fail(kind Kind, faults ...Fault) { p.locked(func() { p.faults[kind] = faults }) }

// Requests returns those of a kind so far.
func (p *Provider) Requests(kind Kind) (requests []Request) {
	p.locked(func() {
		requests = slices.DeleteFunc(slices.Clone(p.requests), func(r Request) bool { return kind != Any && r.Kind != kind })
	})
	return requests
}

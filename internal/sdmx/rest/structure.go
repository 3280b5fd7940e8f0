package rest

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/etl/etl/internal/model/sdmxquery"
	"github.com/etl/etl/internal/platform/download"
	"github.com/etl/etl/internal/sdmx"
)

// ErrUnsupported marks a kind of structure that the provider does not serve.
var ErrUnsupported = errors.New("not served by this provider")

// Dataset is a query checked against its dataflow's structure.
type Dataset struct {
	Query     sdmxquery.Query // ready for Client.Data
	Ref       sdmx.Ref        // of the dataflow
	Structure *sdmx.Structure
	Schema    *sdmx.Schema
	Response  download.Response // of the structure
	asked     sdmxquery.Query   // before its key was resolved
	origin    string            // names the data in messages
	secrets   download.Secrets
}

// withAgency gives q the provider's agency if it names none.
func (c *Client) withAgency(q sdmxquery.Query) sdmxquery.Query {
	q = q.Split()
	q.Agency = cmp.Or(q.Agency, c.Agency)
	if q.Agency == "all" || q.Agency == "*" {
		q.Agency = ""
	}
	if c.Paths.Catalogue != "" {
		q.Dataflow = strings.TrimPrefix(q.Dataflow, "DF_")
	}
	return q
}

func (c *Client) structureRequest(kind string, q sdmxquery.Query, references string) download.Request {
	address := c.address(c.Paths.Structure, kind, q, map[string]string{"references": references})
	return c.request(address, c.structureAccept(), cmp.Or(q.Dataflow, kind)+" structure")
}

// structure reads a structure message, and keeps it at path unless that is empty.
func (c *Client) structure(ctx context.Context, r download.Request, path string) (*sdmx.Structure, download.Response, error) {
	if path == "" {
		dir, err := os.MkdirTemp("", "etl-sdmx-")
		if err != nil {
			return nil, download.Response{}, err
		}
		defer os.RemoveAll(dir)
		path = filepath.Join(dir, "response")
	}
	response, err := c.get(ctx, r, sdmx.Structures, path)
	if err != nil || response.NotModified {
		return nil, response, err
	}
	s, err := sdmx.ReadStructure(ctx, sdmx.File(path))
	if err != nil {
		return nil, response, r.Secrets().Hide(withOrigin(response.URL, path, err))
	}
	return s, response, nil
}

// List reads every artefact of one kind, such as dataflow, categorisation or
// categoryscheme, of one agency or, if that is empty, of all. Unless path is
// empty the response is kept there, and sdmx.ReadStructure reads it.
func (c *Client) List(ctx context.Context, kind, agency, path string) (*sdmx.Structure, error) {
	if c.Paths.Catalogue != "" {
		if kind != "dataflow" {
			return nil, fmt.Errorf("%s: %w", kind, ErrUnsupported)
		}
		return c.catalogue(ctx, path)
	}
	s, _, err := c.structure(ctx, c.structureRequest(kind, sdmxquery.Query{Agency: agency}, ""), path)
	if Rejected(err) {
		return nil, download.Reword(err.Error(), err, ErrUnsupported)
	}
	return s, err
}

// Rejected reports whether the provider has no answer to a request as it was put,
// as opposed to being down or refusing us.
func Rejected(err error) bool {
	if status, ok := errors.AsType[*download.StatusError](err); ok && slices.Contains([]int{
		http.StatusBadRequest, http.StatusMethodNotAllowed, http.StatusUnprocessableEntity, http.StatusNotImplemented,
	}, status.Status) {
		return true
	}
	refusal, ok := errors.AsType[*sdmx.Error](err)
	return ok && refusal.Code == "501" || errors.Is(err, ErrNoResults)
}

// Describe gets a dataflow's structure, with its concepts and codelists, and
// checks q's key against it. Unless path is empty the response is kept there.
func (c *Client) Describe(ctx context.Context, q sdmxquery.Query, path string) (*Dataset, error) {
	if err := q.Check(); err != nil {
		return nil, err
	}
	q = c.withAgency(q)
	s, response, err := c.structure(ctx, c.structureRequest("dataflow", q, "descendants"), path)
	if errors.Is(err, ErrNoResults) {
		return nil, fmt.Errorf("%s has no dataflow %s; 'etl sdmx flows %s WORD' finds one: %w", c.ID, refOf(q), c.ID, err)
	}
	if err != nil {
		return nil, err
	}
	if err := ambiguous(s, q); err != nil {
		return nil, err
	}
	if stub := s.Resolver(sdmx.Strict{}).Dataflow(refOf(q)); stub != nil && stub.External && len(s.DataStructures) == 0 {
		if q.Base, err = c.baseOfStub(stub); err != nil {
			return nil, err
		}
	}
	if q.Base != "" {
		if s, response, err = c.structure(ctx, c.structureRequest("dataflow", q, "descendants"), path); err != nil {
			return nil, err
		}
		response.Validators = download.Validators{} // they are of another address
	}
	d := &Dataset{Ref: refOf(q), Structure: s, Response: response}
	flow := s.Resolver(sdmx.Strict{}).Dataflow(d.Ref)
	if flow != nil {
		if q.Version != "" && !strings.ContainsAny(q.Version, "+~*") && sdmx.CompareVersions(q.Version, flow.Version) != 0 {
			return nil, fmt.Errorf("%s sent %s when asked for version %s; name a version that it has, or none", c.ID, flow.Ref, q.Version)
		}
		d.Ref = flow.Ref
	}
	// Not every provider follows references from a dataflow.
	if flow != nil && len(s.DataStructures) == 0 {
		to := sdmxquery.Query{Agency: flow.Structure.Agency, Dataflow: cmp.Or(flow.Structure.ID, flow.ID), Version: flow.Structure.Version}
		to.Base = q.Base
		d.Structure, d.Response, err = c.structure(ctx, c.structureRequest("datastructure", to, "children"), path)
		if err != nil {
			return nil, err
		}
		d.Response.Validators = download.Validators{} // they are of another address
		d.Structure.Dataflows = append(d.Structure.Dataflows, flow)
	}
	if d.Schema, err = d.Structure.Schema(d.Ref, sdmx.Strict{}); err != nil {
		return nil, fmt.Errorf("%s: %w", d.Response.URL, err)
	}

	q.Agency = cmp.Or(q.Agency, d.Ref.Agency)
	if c.isV2() {
		q.Version = cmp.Or(q.Version, d.Ref.Version) // or the data of every version would come
	}
	d.asked = q
	if d.Query, err = c.resolveKey(q, d.Schema); err != nil {
		return nil, fmt.Errorf("%s %s: %w", c.ID, q.Dataflow, err)
	}
	d.origin, d.secrets = download.Shown(c.dataAddress(d.Query)), c.Secrets(d.Query)
	return d, nil
}

// baseOfStub returns the API that holds a dataflow of which the provider's own has only a stub, or "" if it names none.
func (c *Client) baseOfStub(stub *sdmx.Dataflow) (string, error) {
	base, _, found := strings.Cut(stub.StructureURL, "/dataflow/")
	if !found {
		return "", nil
	}
	address, ok := c.onOwnHost(strings.TrimSuffix(base, "/structure"))
	if !ok {
		return "", fmt.Errorf("%s keeps %s on another host, which was not followed; "+
			"if you trust it, add %.200q as a provider's url in etl.yml", c.ID, stub.Ref, download.Shown(base))
	}
	// A stub in a v2 reply may give the address of the v1 API.
	if strings.HasSuffix(c.URL, "/v2") && !strings.HasSuffix(address, "/v2") {
		address += "/v2"
	}
	return address, nil
}

// StructureHash changes with anything in the structure but the response's header.
func (d *Dataset) StructureHash() string {
	h := sha256.New()
	_ = json.NewEncoder(h).Encode(d.Structure) // plain data always encodes
	return hex.EncodeToString(h.Sum(nil))
}

// StructureUnchanged asks whether the response to Describe is still the one that had these validators.
func (c *Client) StructureUnchanged(ctx context.Context, q sdmxquery.Query, since download.Validators) (bool, error) {
	r := c.structureRequest("dataflow", c.withAgency(q), "descendants")
	r.Since = since
	_, response, err := c.structure(ctx, r, "")
	return response.NotModified, err
}

func refOf(q sdmxquery.Query) sdmx.Ref {
	return sdmx.Ref{Agency: q.Agency, ID: q.Dataflow, Version: q.Version, Class: "Dataflow"}
}

func ambiguous(s *sdmx.Structure, q sdmxquery.Query) error {
	var agencies []string
	for _, flow := range s.Dataflows {
		if q.Agency == "" && strings.EqualFold(flow.ID, q.Dataflow) && !slices.Contains(agencies, flow.Agency) {
			agencies = append(agencies, flow.Agency)
		}
	}
	if len(agencies) > 1 {
		return fmt.Errorf("the agencies %s each have a dataflow %s; name the agency", strings.Join(agencies, " and "), q.Dataflow)
	}
	return nil
}

// Search returns the dataflows whose id, names or descriptions hold every word, sorted by id.
func Search(flows []*sdmx.Dataflow, words []string) []*sdmx.Dataflow {
	words = strings.Fields(strings.ToLower(strings.Join(words, " ")))
	found := slices.DeleteFunc(slices.Clone(flows), func(f *sdmx.Dataflow) bool {
		text := f.String() + " " + f.Description.String()
		for _, name := range f.Name {
			text += " " + name
		}
		text = strings.ToLower(text)
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
	})
	slices.SortFunc(found, func(a, b *sdmx.Dataflow) int { return sdmx.CompareRefs(a.Ref, b.Ref) })
	return found
}

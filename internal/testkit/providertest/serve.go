package providertest

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/md5"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"
)

// route is what an address asks for. Empty parts stand for any.
type route struct {
	kind                               Kind
	resource, agency, id, version, key string
}

func parse(u *url.URL) route {
	if strings.HasSuffix(u.Path, "/getAllCubesListLite") {
		return route{kind: List, resource: "cubes"}
	}
	for _, queue := range []string{"/api/dissemination/1.0/async/", "/file/"} {
		if rest, ok := strings.CutPrefix(u.Path, queue); ok {
			resource, id, _ := strings.Cut(rest, "/")
			return route{kind: Queue, resource: resource, key: id}
		}
	}
	parts := strings.Split(strings.Trim(strings.TrimPrefix(u.EscapedPath(), base), "/"), "/")
	for i := range parts {
		parts[i], _ = url.PathUnescape(parts[i])
		if slices.Contains([]string{"all", "latest", "*", "~", "+"}, parts[i]) {
			parts[i] = ""
		}
	}
	parts = append(parts, make([]string, 6)...)
	if table, ok := strings.CutPrefix(parts[1], "Data_Structure_"); ok {
		return route{kind: Structure, resource: "dataflow", id: table}
	}
	switch {
	case parts[0] == "data" && parts[1] == "dataflow":
		return route{Data, "data", parts[2], parts[3], parts[4], parts[5]}
	case parts[0] == "data" && !strings.Contains(parts[1], ","):
		return route{Data, "data", "", parts[1], "", parts[2]}
	case parts[0] == "data":
		flow := append(strings.Split(parts[1], ","), "")
		return route{Data, "data", flow[0], flow[1], flow[2], parts[2]}
	case parts[0] == "structure" || parts[0] == "metadata":
		parts = parts[1:]
	}
	r := route{Structure, parts[0], parts[1], strings.TrimPrefix(parts[2], "CR_A_"), parts[3], ""}
	if r.id == "" {
		r.kind = List
	} else if cmp.Or(u.Query().Get("references"), "none") == "none" {
		r.kind = Signal
	}
	return r
}

func (p *Provider) serve(w http.ResponseWriter, r *http.Request) {
	to := parse(r.URL)
	request := Request{to.kind, to.id, strings.TrimPrefix(r.RequestURI, base), r.Header}
	var hook func(Request)
	var fault Fault
	var serial int
	p.locked(func() {
		p.requests = append(p.requests, request)
		hook, serial = p.hook, len(p.requests)
		for _, kind := range []Kind{to.kind, Any} {
			if fault == nil && len(p.faults[kind]) > 0 {
				fault, p.faults[kind] = p.faults[kind][0], p.faults[kind][1:]
			}
		}
	})
	if hook != nil {
		hook(request)
	}
	if fault == nil {
		p.answer(w, r, to, serial)
		return
	}
	fault(Exchange{w, r, p, func(w http.ResponseWriter) { p.answer(w, r, to, serial) }})
}

// find returns the flows that a route names, newest first. An agency that has
// none is ignored, so that one flow can stand for any provider's.
func (p *Provider) find(to route) (flows []Flow) {
	p.locked(func() {
		if to.id != "" {
			flows = slices.Clone(p.flows[strings.ToUpper(to.id)])
			if bare, ok := strings.CutPrefix(to.id, "DF_"); ok {
				flows = append(flows, p.flows[strings.ToUpper(bare)]...)
			}
			return
		}
		for _, id := range slices.Sorted(maps.Keys(p.flows)) {
			flows = append(flows, p.flows[id]...)
		}
	})
	known := slices.ContainsFunc(flows, func(f Flow) bool { return f.agency() == to.agency })
	flows = slices.DeleteFunc(flows, func(f Flow) bool {
		return known && f.agency() != to.agency || to.version != "" && f.version() != to.version
	})
	slices.SortStableFunc(flows, func(a, b Flow) int { return cmp.Compare(b.version(), a.version()) })
	return flows
}

func (p *Provider) answer(w http.ResponseWriter, r *http.Request, to route, serial int) {
	if to.kind == Queue {
		p.answerJob(w, to)
		return
	}
	var body []byte
	var validators bool
	p.locked(func() { body, validators = p.lists[to.resource], p.validators })
	flows, messageID := p.find(to), fmt.Sprint("MESSAGE", serial)
	tag := func(content ...any) {
		if validators {
			w.Header().Set("ETag", fmt.Sprintf(`"%x"`, md5.Sum(fmt.Append(nil, content...))))
		}
	}
	switch {
	case to.kind == List && body != nil:
	case len(flows) == 0:
		body = nil
	case to.kind == Data && flows[0].DataFile != "":
		file, _ := os.Open(flows[0].DataFile) // a missing file is answered with a 500
		defer file.Close()
		http.ServeContent(w, r, flows[0].DataFile, time.Time{}, file) // with no time, which would be a validator
		return
	case to.kind == Data:
		tag(flows[0].Rows, flows[0].Data)
		f := flows[0].selection(r.URL.Query(), to.key)
		if f.Limit > 0 && len(f.Rows) > f.Limit {
			if !f.Capped {
				http.Error(w, "EXTRACTION_TOO_BIG", http.StatusRequestEntityTooLarge)
				return
			}
			f.Rows = f.Rows[:f.Limit]
		}
		body = f.data(r, serial)
	case to.kind == Structure:
		tag(flows[0].Dimensions, flows[0].Attributes, flows[0].Structure)
		body = flows[0].Structure
		if body == nil {
			body = flows[0].StructureXML(messageID)
		}
	default:
		body = listing(to.resource, flows, messageID)
	}
	if body == nil {
		http.Error(w, "NoRecordsFound", http.StatusNotFound)
		return
	}
	if r.URL.Query().Get("compressed") == "true" || r.URL.Query().Get("compress") == "true" {
		var packed bytes.Buffer
		z, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
		_, _ = z.Write(body)
		z.Close()
		body = packed.Bytes()
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(body))
}

func listing(resource string, flows []Flow, messageID string) []byte {
	var content strings.Builder
	switch f := flows[0]; resource {
	case "dataflow":
		for _, f := range flows {
			content.WriteString(f.dataflow())
		}
		return structureMessage(messageID, "<s:Dataflows>"+content.String()+"</s:Dataflows>")
	case "contentconstraint", "dataconstraint":
		return structureMessage(messageID, "<s:Constraints><s:ContentConstraint "+f.names("CR_A_"+f.ID)+
			` type="Actual" validFrom="`+f.Updated+`">`+name("Availability")+"</s:ContentConstraint></s:Constraints>")
	case "cubes":
		var tables []map[string]string
		for _, f := range flows {
			tables = append(tables, map[string]string{"productId": f.ID, "cubeTitleEn": f.Name, "releaseTime": f.Updated})
		}
		text, _ := json.Marshal(tables)
		return text
	}
	return nil
}

// selection is f with only the rows that a query asks for.
func (f Flow) selection(query url.Values, key string) Flow {
	start, end := query.Get("startPeriod"), query.Get("endPeriod")
	for bound := range strings.SplitSeq(query.Get("c[TIME_PERIOD]"), "+") {
		if period, ok := strings.CutPrefix(bound, "ge:"); ok {
			start = period
		} else if period, ok := strings.CutPrefix(bound, "le:"); ok {
			end = period
		}
	}
	positions := strings.Split(key+strings.Repeat(".", len(f.Dimensions)), ".")
	f.Rows = slices.DeleteFunc(slices.Clone(f.Rows), func(row []string) bool {
		for i, d := range f.Dimensions {
			codes := cmp.Or(strings.ReplaceAll(query.Get("c["+d.ID+"]"), ",", "+"), strings.Trim(positions[i], "*"))
			if codes != "" && !slices.Contains(strings.Split(codes, "+"), row[i]) {
				return true
			}
		}
		period := row[len(f.Dimensions)]
		return period < start || period[:min(len(period), len(end))] > end
	})
	return f
}

// data answers a request with all of f's rows, or returns nil if it has none.
func (f Flow) data(r *http.Request, serial int) []byte {
	if f.Data != nil {
		return f.Data
	}
	query := r.URL.Query()
	if len(f.Rows) == 0 {
		return nil
	}
	rand.New(rand.NewPCG(1, uint64(serial))).Shuffle(len(f.Rows), func(i, j int) { f.Rows[i], f.Rows[j] = f.Rows[j], f.Rows[i] })
	switch accept := r.Header.Get("Accept"); {
	case query.Get("format") == "SDMX-CSV":
		return f.CSV(time.Unix(1767225600+int64(serial), 0).UTC().Format("02/01/06 15:04:05"))
	case query.Has("format") || strings.Contains(accept, "csv"):
		return f.CSV("")
	}
	return f.xml(fmt.Sprint("MESSAGE", serial))
}

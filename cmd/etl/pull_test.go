package main

import (
	"archive/zip"
	"bytes"
	"crypto/md5"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/etl/etl/internal/testkit/providertest"
)

func TestPull(t *testing.T) { stories(t, "pull", producerStories()) }

// producerStories run against two servers on loopback: $SITE serves the
// story's folder site/, and $PROVIDER is an SDMX provider.
func producerStories() testscript.Params {
	return testscript.Params{
		Setup: func(env *testscript.Env) error {
			p := &producers{root: env.WorkDir, flow: providertest.Example("jobs"), seen: map[providertest.Kind]int{}}
			p.provider = providertest.Start(p.flow, providertest.Example("other"))
			site := httptest.NewServer(http.HandlerFunc(p.serveSite))
			env.Defer(site.Close)
			env.Defer(p.provider.Close)
			env.Values["producers"] = p
			env.Setenv("SITE", site.URL)
			env.Setenv("PROVIDER", p.provider.URL)
			env.Setenv("ETL_DOWNLOAD_BACKOFF", "1ms")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"zip": zipFiles,
			"provider": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Value("producers").(*producers).control(ts, args)
			},
		},
	}
}

// zipFiles is the command "zip ARCHIVE FILE...".
func zipFiles(ts *testscript.TestScript, _ bool, args []string) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, name := range args[1:] {
		member, err := archive.Create(name)
		ts.Check(err)
		fmt.Fprint(member, ts.ReadFile(name))
	}
	ts.Check(archive.Close())
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), packed.Bytes(), 0o666))
}

type producers struct {
	root     string
	provider *providertest.Provider
	flow     providertest.Flow
	seen     map[providertest.Kind]int
	logging  sync.Mutex
}

// serveSite demands a token for secret*, and logs each answer to site.log.
func (p *producers) serveSite(w http.ResponseWriter, r *http.Request) {
	answer := httptest.NewRecorder()
	body, err := os.ReadFile(filepath.Join(p.root, "site", r.URL.Path))
	switch {
	case strings.HasPrefix(r.URL.Path, "/secret") && r.Header.Get("Authorization") != "Bearer open-sesame":
		http.Error(answer, "bad token "+r.Header.Get("Authorization"), http.StatusForbidden)
	case err != nil:
		http.NotFound(answer, r)
	default:
		w.Header().Set("ETag", fmt.Sprintf(`"%x"`, md5.Sum(body)))
		answer.Header().Set("ETag", w.Header().Get("ETag"))
		http.ServeContent(answer, r, "", time.Time{}, bytes.NewReader(body))
	}
	p.logging.Lock()
	log, _ := os.ReadFile(filepath.Join(p.root, "site.log"))
	_ = os.WriteFile(filepath.Join(p.root, "site.log"), fmt.Appendln(log, answer.Code, r.URL.Path), 0o666)
	p.logging.Unlock()
	w.WriteHeader(answer.Code)
	_, _ = w.Write(answer.Body.Bytes())
}

// control is the command "provider", which acts on the flow "jobs":
//
//	revise VALUE | relabel NAME | keep ROWS | unflag   change it, and its update signal
//	quietly NAME                                      relabel, and leave the signal
//	unused CODE                                       add a code that no row has
//	touch                                             change the signal alone
//	validators                                        send ETags
//	fail KIND FAULT...                                spoil the next requests
//	got KIND COUNT [REGEXP]                           check the requests since the last check of that kind
func (p *producers) control(ts *testscript.TestScript, args []string) {
	number := func(text string) int {
		n, err := strconv.Atoi(text)
		ts.Check(err)
		return n
	}
	kind := func() providertest.Kind { return providertest.Kind(strings.TrimPrefix(args[1], "any")) }
	switch args[0] {
	case "validators":
		p.provider.UseValidators()
		return
	case "fail":
		var faults []providertest.Fault
		for _, name := range args[2:] {
			faults = append(faults, namedFault(ts, name))
		}
		p.provider.Fail(kind(), faults...)
		return
	case "got":
		requests := p.provider.Requests(kind())[p.seen[kind()]:]
		p.seen[kind()] += len(requests)
		if args[2] != "some" && len(requests) != number(args[2]) || len(args) > 3 && !regexp.MustCompile(args[3]).MatchString(requests[0].URL) {
			ts.Fatalf("got %d requests: %v", len(requests), requests)
		}
		return
	case "revise":
		p.flow.Rows = slices.Clone(p.flow.Rows)
		p.flow.Rows[0] = []string{"F", "DE", "2020", args[1], ""}
	case "relabel", "quietly":
		p.flow.Dimensions = slices.Clone(p.flow.Dimensions)
		p.flow.Dimensions[0].Codes = [][2]string{{"F", args[1]}, {"M", "Males"}}
		if args[0] == "quietly" {
			p.provider.Put(p.flow)
			return
		}
	case "keep":
		p.flow.Rows = p.flow.Rows[:number(args[1])]
	case "unflag":
		p.flow.Attributes, p.flow.Rows = nil, slices.Clone(p.flow.Rows)
		for i, row := range p.flow.Rows {
			p.flow.Rows[i] = row[:4]
		}
	case "unused":
		p.flow.Dimensions[1].Codes = append(p.flow.Dimensions[1].Codes, [2]string{args[1], "Elsewhere"})
	case "touch":
	default:
		ts.Fatalf("unknown action %s", args[0])
	}
	const layout = "2006-01-02T15:04:05-0700"
	updated, err := time.Parse(layout, p.flow.Updated)
	ts.Check(err)
	p.flow.Updated = updated.Add(time.Hour).Format(layout)
	p.provider.Put(p.flow)
}

func namedFault(ts *testscript.TestScript, name string) providertest.Fault {
	fault := map[string]providertest.Fault{
		"429":    providertest.Status(429, "slow down", "Retry-After", "0"),
		"503":    providertest.Status(503, "down for maintenance"),
		"html":   providertest.Status(200, "<!DOCTYPE html><title>Access denied</title>"),
		"empty":  providertest.Status(200, ""),
		"norows": providertest.Status(200, "DATAFLOW,sex,geo,TIME_PERIOD,OBS_VALUE\n"),
		"nogeo":  providertest.Status(200, "DATAFLOW,sex,TIME_PERIOD,OBS_VALUE\nTEST:jobs(1.0),F,2020,1\n"),
		"twice":  providertest.Status(200, "DATAFLOW,sex,geo,TIME_PERIOD,OBS_VALUE\nTEST:jobs(1.0),F,DE,2020,1\nTEST:jobs(1.0),F,DE,2020,2\n"),
		"echo": func(e providertest.Exchange) {
			fmt.Fprintf(e, `<StructureSpecificData><DataSet><Obs sex="F" geo="DE" TIME_PERIOD="2020" OBS_VALUE="1"/></DataSet>`+
				`<Footer><Message severity="Information"><Text>Served to %s</Text></Message></Footer></StructureSpecificData>`, e.Request.Header.Get("Authorization"))
		},
		"error":     providertest.ErrorBody("500", "The database is being rebuilt"),
		"toobig":    providertest.SOAPFault(200, "413", "EXTRACTION_TOO_BIG: too many cells"),
		"drop":      providertest.Drop(),
		"truncate":  providertest.Truncate(),
		"stall":     providertest.Stall(),
		"queued":    providertest.Queued(),
		"jobfails":  providertest.Queued("PROCESSING", "ERROR"),
		"footer":    providertest.Footer(""),
		"elsewhere": providertest.Footer(ts.Getenv("SITE") + "/data.zip"),
	}[name]
	if fault == nil {
		ts.Fatalf("unknown fault %s", name)
	}
	return fault
}

package rest

import (
	"net/http"
	"strings"
	"testing"

	"github.com/etl/etl/internal/model/sdmxquery"
	"github.com/etl/etl/internal/platform/workspace"
	"github.com/etl/etl/internal/testkit/providertest"
)

func TestALimitThatNobodyStatesIsFound(t *testing.T) {
	q := sdmxquery.Query{Dataflow: "grid"}
	for name, flow := range map[string]providertest.Flow{"many years": gridFlow(30, 50), "one year": gridFlow(700, 1)} {
		t.Run(name, func(t *testing.T) {
			client, p := start(t, "X", workspace.Provider{}, flow)
			whole, _ := downloadHash(t, client, q)
			if asked := len(p.Requests(providertest.Data)); asked != 1 {
				t.Errorf("an ordinary reply took %d requests", asked)
			}
			flow.Limit, flow.Capped = 1000, true
			p.Put(flow)
			if hash, parts := downloadHash(t, client, q); hash != whole {
				t.Errorf("%d parts have the hash %s, want %s", parts, hash, whole)
			}
		})
	}
}

func TestAWholeReplyOfARoundSizeIsKept(t *testing.T) {
	q := sdmxquery.Query{Dataflow: "grid"}
	flow := gridFlow(30, 50)
	flow.Rows = flow.Rows[:1000]
	client, p := start(t, "X", workspace.Provider{}, flow)
	if _, parts := downloadHash(t, client, q); parts != 1 {
		t.Errorf("it was stored as %d parts", parts)
	}

	// If the parts cannot be had, nothing shows that the reply is whole. The error's advice must work.
	answer := func(e providertest.Exchange) { _, _ = e.Write(e.Body()) }
	p.Fail(providertest.Data, answer, answer, providertest.Status(http.StatusForbidden, ""))
	if _, err := countRows(t, client, q); err == nil || !strings.Contains(err.Error(), "larger max_observations") {
		t.Errorf("got %v", err)
	}
	client.MaxObservations = 1_000_000
	p.Fail(providertest.Data, answer, providertest.Status(http.StatusForbidden, ""))
	if n, err := countRows(t, client, q); n != 1000 {
		t.Errorf("got %d rows: %v", n, err)
	}

	flow.Data = flow.CSV("")
	client, p = start(t, "X", workspace.Provider{}, flow)
	if n, err := countRows(t, client, q); n != 1000 || len(p.Requests(providertest.Data)) != 2 {
		t.Errorf("a server that ignores the query gave %d rows in %d requests: %v", n, len(p.Requests(providertest.Data)), err)
	}
}

package providertest

import (
	"archive/zip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
)

// Fault answers a request in place of the Provider.
type Fault func(Exchange)

// Exchange is a request that a Fault must answer.
type Exchange struct {
	http.ResponseWriter
	Request  *http.Request
	provider *Provider
	answer   func(http.ResponseWriter)
}

// Body returns what the Provider would have sent.
func (e Exchange) Body() []byte {
	recorder := httptest.NewRecorder()
	e.answer(recorder)
	return recorder.Body.Bytes()
}

// Status answers with this status and body, and headers given as name, value.
func Status(status int, body string, header ...string) Fault {
	return func(e Exchange) {
		for i := 0; i+1 < len(header); i += 2 {
			e.Header().Set(header[i], header[i+1])
		}
		e.WriteHeader(status)
		_, _ = io.WriteString(e, body)
	}
}

// ErrorBody answers 200 with an SDMX error message.
func ErrorBody(code, text string) Fault {
	return Status(http.StatusOK, fmt.Sprintf(`<m:Error xmlns:m="%smessage" xmlns:c="%[1]scommon"><m:ErrorMessage code="%s"><c:Text>%s</c:Text></m:ErrorMessage></m:Error>`,
		namespace, code, text))
}

// SOAPFault answers as Eurostat does when it refuses.
func SOAPFault(status int, code, text string) Fault {
	return Status(status, `<S:Fault xmlns:S="http://schemas.xmlsoap.org/soap/envelope/"><faultcode>`+code+"</faultcode><faultstring>"+text+"</faultstring></S:Fault>")
}

// Drop closes the connection half way through the body.
func Drop() Fault {
	return func(e Exchange) {
		body := e.Body()
		e.Header().Set("Content-Length", strconv.Itoa(len(body)))
		_, _ = e.Write(body[:len(body)/2])
	}
}

// Truncate sends half the body as if it were whole.
func Truncate() Fault {
	return func(e Exchange) {
		body := e.Body()
		_, _ = e.Write(body[:len(body)/2])
	}
}

// Stall sends nothing until the client gives up.
func Stall() Fault { return func(e Exchange) { <-e.Request.Context().Done() } }

type job struct {
	statuses []string // the last one stays
	body     []byte
}

func (e Exchange) enqueue(statuses []string) (id string) {
	j, p := &job{statuses, e.Body()}, e.provider
	p.locked(func() {
		id = fmt.Sprint("job", len(p.jobs)+1)
		p.jobs[id] = j
	})
	return id
}

func envelope(element, content string) string {
	return `<env:Envelope xmlns:env="http://schemas.xmlsoap.org/soap/envelope/"><env:Header/><env:Body><ns0:` + element +
		` xmlns:ns0="http://estat.ec.europa.eu/disschain/soap/extraction">` + content + "</ns0:" + element + "></env:Body></env:Envelope>"
}

// Queued puts the request in Eurostat's queue. Polls get these statuses in
// turn, by default PROCESSING and AVAILABLE.
func Queued(statuses ...string) Fault {
	if len(statuses) == 0 {
		statuses = []string{"PROCESSING", "AVAILABLE"}
	}
	return func(e Exchange) {
		_, _ = io.WriteString(e, envelope("syncResponse", "<queued><id>"+e.enqueue(statuses)+"</id><status>SUBMITTED</status></queued>"))
	}
}

// Footer answers with no data, only the address where it will be: this one or,
// if it is empty, one of the Provider's that gives a 404 and then a zip.
func Footer(address string) Fault {
	return func(e Exchange) {
		at := address
		if at == "" {
			at = e.provider.server.URL + "/file/zip/" + e.enqueue([]string{"PROCESSING", "AVAILABLE"})
		}
		_, _ = io.WriteString(e, opening("GenericData", "FOOTER")+`</m:Header><f:Footer><f:Message code="413" severity="Infomation">`+
			"<c:Text>The response will be written to a file</c:Text><c:Text>"+at+"</c:Text></f:Message></f:Footer></m:GenericData>")
	}
}

func (p *Provider) answerJob(w http.ResponseWriter, to route) {
	status, body := "UNKNOWN_REQUEST", []byte(nil)
	p.locked(func() {
		if j := p.jobs[to.key]; j != nil {
			status, body = j.statuses[0], j.body
			if len(j.statuses) > 1 {
				j.statuses = j.statuses[1:]
			}
		}
	})
	switch {
	case to.resource == "status":
		_, _ = io.WriteString(w, envelope("asyncResponse", "<status><key>"+to.key+"</key><status>"+status+"</status></status>"))
	case status != "AVAILABLE":
		w.WriteHeader(http.StatusNotFound)
	case to.resource == "zip":
		archive := zip.NewWriter(w)
		member, _ := archive.Create("data.xml")
		_, _ = member.Write(body)
		archive.Close()
	default:
		_, _ = w.Write(body)
	}
}

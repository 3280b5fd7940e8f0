package sdmx

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// ErrNotSDMX marks a file that is no SDMX message of any kind.
var ErrNotSDMX = errors.New("not an SDMX message")

// ErrorKind tells what a provider sent in place of data.
type ErrorKind string

// The kinds of Error.
const (
	ErrorMessage ErrorKind = "error"  // an SDMX error message, in XML or JSON
	Footer       ErrorKind = "footer" // a footer in place of data, or one that says the data is incomplete
	Fault        ErrorKind = "fault"  // a SOAP fault
	Queued       ErrorKind = "queued" // Eurostat's envelope for a queued job, or for its status
	HTMLPage     ErrorKind = "html"
	PlainText    ErrorKind = "text" // such as NoRecordsFound
	EmptyBody    ErrorKind = "empty"
)

// Error is what a provider sent in place of data or structures.
type Error struct {
	Kind     ErrorKind `json:"-"`
	Format   string    `json:"-"`                   // such as sdmx-ml-2.1-footer
	Code     string    `json:"code"`                // the provider's, such as 413
	Texts    []string  `json:"texts"`               // the provider's words, with white space collapsed
	AsyncURL string    `json:"async_url,omitempty"` // where a footer says the result will appear
	JobID    string    `json:"job_id,omitempty"`    // Queued only
	Status   string    `json:"status,omitempty"`    // Queued only: SUBMITTED, PROCESSING, AVAILABLE, EXPIRED...
}

func (e *Error) Error() string {
	if e.Kind == Queued {
		return fmt.Sprintf("the provider queued the request as job %q (%q) and sent no data yet", e.JobID, e.Status)
	}
	s := map[ErrorKind]string{
		ErrorMessage: "the provider sent an error",
		Footer:       "the provider sent a footer in place of complete data",
		Fault:        "the provider sent a SOAP fault",
		HTMLPage:     "this is an HTML page, not an SDMX message",
		PlainText:    "this is plain text, not an SDMX message",
		EmptyBody:    "the message is empty",
	}[e.Kind]
	if e.Code != "" {
		s += fmt.Sprintf(" (code %.40s)", e.Code)
	}
	if len(e.Texts) > 0 {
		s += fmt.Sprintf(": %.1000q", strings.Join(e.Texts, " | "))
	}
	if e.TooLarge() {
		s += "; ask for less, with a narrower key or period"
	}
	return s
}

// TooLarge tells that the provider found the query too large to answer at once.
func (e *Error) TooLarge() bool { return e.Code == "413" || e.Code == "130" || e.Code == "510" }

// IsMessage tells that the provider's answer is itself SDMX or SOAP.
func (e *Error) IsMessage() bool {
	return e.Kind != HTMLPage && e.Kind != PlainText && e.Kind != EmptyBody
}

// saying returns e, with the provider's code and words taken in.
func (e *Error) saying(code string, texts ...string) *Error {
	e.add(code, texts...)
	return e
}

// add takes in the provider's code and words.
func (e *Error) add(code string, texts ...string) {
	e.Code = cmp.Or(e.Code, collapse(code))
	for _, text := range texts {
		text = collapse(text)
		if text == "" {
			continue
		}
		e.Texts = append(e.Texts, text)
		if e.Kind == Footer && e.AsyncURL == "" && !strings.Contains(text, " ") &&
			(strings.HasPrefix(text, "http://") || strings.HasPrefix(text, "https://")) {
			e.AsyncURL = text
		}
	}
}

func collapse(text string) string { return strings.Join(strings.Fields(text), " ") }

// messagesError reads an Error or Footer element.
func messagesError(kind ErrorKind, version string, n *node) *Error {
	e := &Error{Kind: kind, Format: "sdmx-ml-" + version + "-" + string(kind)}
	for _, m := range n.children {
		e.add(m.attr("code"), m.text)
		for _, text := range m.children {
			e.add("", text.text)
		}
	}
	return e.saying(n.attr("code"), n.text)
}

// isFailure tells whether an element of this name reports an error.
func isFailure(name []byte) bool {
	return slices.Contains([]string{"Error", "ErrorMessage", "Fault", "Footer"}, string(name))
}

// onlyInforms tells whether the data beside a footer can be trusted.
func onlyInforms(footer *node) bool {
	return !slices.ContainsFunc(footer.children, func(m *node) bool {
		// Eurostat misspells the rest of the word.
		return !strings.HasPrefix(m.attr("severity"), "Info") || (&Error{Code: m.attr("code")}).TooLarge()
	})
}

// soapError returns the fault or job that n holds, or nil.
func soapError(n *node) *Error {
	if fault := n.find("Fault"); fault != nil {
		e := &Error{Kind: Fault, Format: "soap-fault"}
		return e.saying(cmp.Or(fault.child("faultcode").content(), fault.child("Code").child("Value").content()),
			fault.child("faultstring").content(), fault.child("Reason").child("Text").content())
	}
	job := cmp.Or(n.find("syncResponse").child("queued"), n.find("asyncResponse").child("status"))
	if job == nil {
		return nil
	}
	return &Error{
		Kind: Queued, Format: "soap-queued",
		JobID:  cmp.Or(job.child("id").content(), job.child("key").content()),
		Status: job.child("status").content(),
	}
}

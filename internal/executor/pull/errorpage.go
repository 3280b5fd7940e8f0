package pull

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/etl/etl/internal/platform/download"
	"github.com/etl/etl/internal/platform/textfile"
	"github.com/etl/etl/internal/sdmx"
)

// refuseErrorPage fails if a file that begins with head is what servers send in place of data.
func (j *job) refuseErrorPage(ctx context.Context, head []byte, ext string) error {
	whole := len(head) < headSize
	head = textfile.Preview(head)
	switch {
	case whole && len(bytes.TrimSpace(head)) == 0:
		return errors.New("the file is empty")
	case j.d.Read.Format == "htmltable":
	case download.IsHTML(head) && ext == "xls":
		return fmt.Errorf("the file is an HTML page, not .xls data: \"%s\"; check the address or, "+
			"if the page's table is the data, set read: {format: htmltable}", download.Quote(head))
	case download.IsHTML(head) && !slices.Contains([]string{"html", "htm", "xhtml"}, ext):
		return fmt.Errorf("the file is an HTML page, not .%s data: \"%s\"; check the address, "+
			"or name the snapshot .html if the page is what you want", ext, download.Quote(head))
	case whole && !j.Force && j.File == "" && ext != "sdmx" && (isJSONError(head) || isXMLError(ctx, head)):
		return fmt.Errorf("the file is an error message: %s; if it is the data, add --force", download.Quote(head))
	}
	return nil
}

// isJSONError reports whether body is an object, perhaps alone in an array,
// that has an error, or a message and nothing that could be data.
func isJSONError(body []byte) bool {
	var list []json.RawMessage
	if json.Unmarshal(body, &list) == nil && len(list) == 1 {
		body = list[0]
	}
	var members map[string]json.RawMessage
	if json.Unmarshal(body, &members) != nil {
		return false
	}
	message, more := false, false
	for name, value := range members {
		said := !slices.Contains([]string{"", "null", "false", "0"}, strings.Trim(string(value), "\"[]{} \t\r\n"))
		switch strings.ToLower(name) {
		case "error", "errors":
			if said && (list == nil || value[0] == '"' || value[0] == '{') { // in a table it may be a margin
				return true
			}
		case "message", "detail":
			message = message || said
		case "status", "statuscode", "code", "success", "title", "type", "documentation_url":
		default:
			more = true
		}
	}
	return message && !more
}

// isXMLError reports whether body is an error document, as of S3 or a map
// server, or an SDMX provider's fault, footer or queued job.
func isXMLError(ctx context.Context, body []byte) bool {
	_, err := sdmx.Sniff(ctx, sdmx.Bytes("", body))
	if sent, ok := errors.AsType[*sdmx.Error](err); ok && sent.IsMessage() && bytes.HasPrefix(bytes.TrimSpace(body), []byte("<")) {
		return true
	}
	return regexp.MustCompile(`(?i)^\s*(<\?xml[^>]*>\s*)?<(\w+:)?(errors?|(service)?exceptionreport)[\s>/]`).Match(body)
}

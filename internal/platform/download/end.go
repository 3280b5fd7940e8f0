package download

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
)

// endsByClosing reports whether only the end of the connection marks the end of an answer. A connection
// that breaks looks just the same. A stated length, chunks, HTTP/2 and gzip all have a mark of their own.
func endsByClosing(answer *http.Response) bool {
	return answer.ProtoMajor == 1 && answer.ContentLength < 0 && len(answer.TransferEncoding) == 0 && !isGzipped(answer)
}

// confirmEnd asks again for a reply that may have been cut off unseen, since two replies would hardly break at the same line.
// Lines are compared and not bytes, because a server may put the time into each reply.
func (c *Client) confirmEnd(ctx context.Context, call *call, host *host, first Response, path string) (Response, error) {
	before, hidesCut, err := countLines(path)
	if err != nil || !hidesCut {
		return first, err
	}
	second, err := c.try(ctx, call, host, path)
	if err != nil || !second.endsByClosing {
		return second, err
	}
	after, _, err := countLines(path)
	if err == nil && after != before {
		err = fmt.Errorf("the server does not say where its reply ends, and sent %d lines and then %d, so one was cut off; "+
			"if the data changes that quickly, download it with a script", before, after)
	}
	return second, err
}

// countLines counts the line ends of a text that could be cut at one and still parse, as CSV and JSON Lines can.
// hidesCut is false for markup, a JSON list and binary formats, whose readers notice a cut.
func countLines(path string) (lines int, hidesCut bool, err error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, false, err
	}
	defer file.Close()
	text := bufio.NewReaderSize(file, 128<<10)
	head, _ := text.Peek(512) // The loop below meets any error again.
	isNested := bytes.IndexAny(bytes.TrimSpace(head), "<[") == 0
	if isNested || !strings.HasPrefix(http.DetectContentType(head), "text/plain") {
		return 0, false, nil
	}
	for {
		switch _, err := text.ReadSlice('\n'); {
		case err == nil:
			lines++
		case errors.Is(err, io.EOF):
			return lines, true, nil
		case !errors.Is(err, bufio.ErrBufferFull): // A long line comes in several pieces.
			return 0, false, err
		}
	}
}

package rest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/etl/etl/internal/model/sdmxquery"
	"github.com/etl/etl/internal/platform/download"
	"github.com/etl/etl/internal/sdmx"
)

const (
	maxSubmissions = 3
	maxPollWait    = 30 * time.Second
)

var errExpired = errors.New("the queued job expired before it could be downloaded")

// Data makes one request for the data of a Dataset's Query, waits out the provider's queue, and
// saves the reply at path. Client.ReadWhole finds faults past its beginning. With validators, the
// response may be NotModified. A reply that is refused or capped for its size is ErrTooLarge.
func (c *Client) Data(ctx context.Context, q sdmxquery.Query, since download.Validators, path string) (download.Response, error) {
	response, err := c.awaitData(ctx, q, since, path)
	if err == nil && !response.NotModified {
		err = c.checkWhole(ctx, response, path)
	}
	if err != nil {
		return download.Response{}, c.Secrets(q).Hide(err)
	}
	return response, nil
}

// checkWhole notices a reply that stops at the provider's cap, whether or not a footer says so.
func (c *Client) checkWhole(ctx context.Context, response download.Response, path string) error {
	if c.MaxObservations == 0 && !endsInFooter(path) {
		return nil
	}
	message, err := sdmx.Read(ctx, sdmx.File(path), sdmx.Options{})
	if err != nil {
		return explain(withOrigin(response.URL, path, err))
	}
	defer message.Close()
	if c.MaxObservations > 0 && message.Rows >= int64(c.MaxObservations) {
		return download.Reword(fmt.Sprintf("%s: the reply has %d observations, and %s sends at most %d, so some may be missing; %s",
			response.URL, message.Rows, c.ID, c.MaxObservations, askForLess), ErrTooLarge)
	}
	return nil
}

// endsInFooter spares most replies a second reading. A footer that it misses still fails Client.ReadWhole.
func endsInFooter(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	_, _ = file.Seek(-512, io.SeekEnd) // A shorter file is read from its start.
	tail, _ := io.ReadAll(file)
	return bytes.Contains(tail, []byte("Footer>"))
}

func (c *Client) awaitData(ctx context.Context, q sdmxquery.Query, since download.Validators, path string) (download.Response, error) {
	if len(q.Key.Codes) > 0 {
		return download.Response{}, errors.New("a key by dimension must go through Describe first")
	}
	r := c.request(c.dataAddress(q), c.dataAccept(), q.Dataflow)
	r.Since = since
	for submission := 1; ; submission++ {
		response, err := c.get(ctx, r, sdmx.Data, path)
		switch answer := refusalIn(err); {
		case answer != nil && answer.Kind == sdmx.Queued:
			response, err = c.awaitJob(ctx, r.Label, c.queueBase(q), answer, path)
		case answer != nil && answer.AsyncURL != "" && answer.TooLarge():
			response, err = c.awaitFile(ctx, r, answer, path)
		case errors.Is(err, ErrNoResults):
			return response, fmt.Errorf("%w; no observation matches, so check the key and the periods", err)
		default:
			return response, err
		}
		if !errors.Is(err, errExpired) || submission == maxSubmissions {
			// Those validators are of the job's address, not the query's.
			response.URL, response.Validators = download.Shown(r.URL), download.Validators{}
			return response, err
		}
	}
}

// awaitJob follows Eurostat's asynchronous API.
func (c *Client) awaitJob(ctx context.Context, label, root string, job *sdmx.Error, path string) (response download.Response, err error) {
	at := func(resource string) download.Request {
		return c.request(root+"/1.0/async/"+resource+"/"+segment(job.JobID), "*/*", "job "+segment(job.JobID))
	}
	c.downloads.Observer.Note(fmt.Sprintf("%s: the provider queued the request; waiting for job %q", label, job.JobID))
	err = c.poll(ctx, func() (bool, error) {
		_, err := c.get(ctx, at("status"), sdmx.Data, path)
		state, _ := errors.AsType[*sdmx.Error](err)
		switch {
		case state == nil || state.Kind != sdmx.Queued:
			return false, errors.Join(fmt.Errorf("the provider gave no status for job %q", job.JobID), err)
		case state.Status == "SUBMITTED" || state.Status == "PROCESSING":
			return false, nil
		case state.Status == "EXPIRED":
			return false, errExpired
		case state.Status != "AVAILABLE":
			return false, fmt.Errorf("the provider's job %q ended as %q; try again later, or with a narrower key", job.JobID, state.Status)
		}
		response, err = c.get(ctx, at("data"), sdmx.Data, path)
		if err != nil && strings.Contains(err.Error(), "DATA_NOT_YET_AVAILABLE") {
			return false, nil
		}
		return true, err
	})
	return response, err
}

// awaitFile follows a footer that says where the data will be.
func (c *Client) awaitFile(ctx context.Context, asked download.Request, footer *sdmx.Error, path string) (download.Response, error) {
	var response download.Response
	target, ok := c.onOwnHost(footer.AsyncURL)
	if !ok {
		return response, fmt.Errorf("%s: %w; its address is not on the provider's own host, so it was not followed",
			download.Shown(asked.URL), footer)
	}
	r := c.request(target, "*/*", "file")
	r.Label, r.StayHome = asked.Label, true
	c.downloads.Observer.Note(asked.Label + ": the provider is writing the data to a file; waiting for it")
	err := c.poll(ctx, func() (_ bool, err error) {
		response, err = c.get(ctx, r, sdmx.Data, path)
		if status, ok := errors.AsType[*download.StatusError](err); ok && slices.Contains([]int{202, 404}, status.Status) {
			return false, nil
		}
		return true, err
	})
	if err != nil && ctx.Err() == nil {
		err = fmt.Errorf("%w (%w)", err, footer)
	}
	return response, err
}

// onOwnHost returns an address that the provider gave, fit to be asked, unless it leads to another host.
func (c *Client) onOwnHost(address string) (string, bool) {
	base, _ := download.ExpandURL(c.URL) // This cannot fail, since a request to it has just been made.
	home, _ := url.Parse(base)
	// ${NAME} in an address is filled from the environment, which a provider's text must not reach.
	target, err := url.Parse(strings.ReplaceAll(address, "${", "$%7B"))
	if err != nil {
		return "", false
	}
	if target.Scheme == "http" && home.Scheme == "https" {
		target.Scheme = "https"
	}
	return target.String(), download.SameHost(home, target)
}

func (c *Client) poll(ctx context.Context, ready func() (bool, error)) error {
	deadline := time.Now().Add(c.queueTimeout)
	for wait := c.downloads.Backoff; ; wait = min(2*wait, maxPollWait) {
		if done, err := ready(); done || err != nil {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("%s still has the request in its queue after %s; try again later, or raise its queue_timeout in etl.yml",
				c.ID, c.queueTimeout)
		}
		if err := download.Sleep(ctx, min(wait, time.Until(deadline))); err != nil {
			return err
		}
	}
}

// read parses a reply to its end, with its actions applied. One without observations is ErrNoResults. Close the message.
func (d *Dataset) read(ctx context.Context, path string) (*sdmx.Message, error) {
	message, err := sdmx.ReadCurrent(ctx, sdmx.File(path), sdmx.Options{Structure: d.Structure, Flow: d.Ref})
	if err != nil {
		return nil, d.secrets.Hide(explain(withOrigin(d.origin, path, err)))
	}
	if message.Rows == 0 {
		message.Close()
		return nil, fmt.Errorf("%s: %w: the response has no observations, so check the key and the periods", d.origin, ErrNoResults)
	}
	for i, warning := range message.Warnings { // a footer may quote the request
		message.Warnings[i] = d.secrets.Scrub(warning)
	}
	return message, nil
}

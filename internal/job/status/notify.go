package status

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/etl/etl/internal/platform/download"
	"github.com/etl/etl/internal/platform/jsonfile"
	"github.com/etl/etl/internal/platform/parallel"
	"github.com/etl/etl/internal/platform/usage"
)

// Notify posts each change in the state of the named jobs, or of all. It does nothing unless notify is set.
func (b *Board) Notify(ctx context.Context, names []string) error {
	jobs, err := b.pick(names)
	if err != nil {
		return usage.Mark(err)
	}
	return b.notify(ctx, jobs, func(State) bool { return true })
}

// NotifyOverdue posts each job that has turned overdue, other than those that have just been recorded. So one job's
// run reports another that has stopped. Other changes are left to a job's own run, which may be under way elsewhere.
func (b *Board) NotifyOverdue(ctx context.Context) error {
	if ctx.Err() != nil {
		return nil //nolint:nilerr // An interrupted run has no time for other jobs.
	}
	others := slices.DeleteFunc(slices.Clone(b.jobs), func(j *job) bool { return j.recorded })
	return b.notify(ctx, others, func(s State) bool { return s == Overdue })
}

func (b *Board) notify(ctx context.Context, jobs []*job, wanted func(State) bool) error {
	if b.eng.Workspace.Settings.Notify == "" || len(jobs) == 0 {
		return nil
	}
	unlock, err := b.lock(ctx, "notify")
	if err != nil {
		return err
	}
	defer unlock()
	states, last := make([]Job, len(jobs)), make([]told, len(jobs))
	err = parallel.For(ctx, requests, len(jobs), func(ctx context.Context, i int) error {
		// A store that cannot be read makes the job failing, which is then posted each time: that beats silence.
		states[i], _ = b.judge(ctx, jobs[i], time.Now())
		last[i].State = OK
		_ = b.placeOf(ctx, jobs[i]).load(ctx, toldFile, &last[i])
		return nil
	})
	if err != nil {
		return err
	}
	var errs []error
	for i, now := range states {
		if now.State == last[i].State || now.State == NeverRun || !wanted(now.State) {
			continue
		}
		// The post comes first, so a failure or a kill in between repeats a message and never loses one.
		if err := post(ctx, b.eng.Workspace.Settings.Notify, b.message(now, last[i].State)); err != nil {
			return fmt.Errorf("notify: nobody was told that %s is %s, and the next run will try again: %w", now.Name, now.State, err)
		}
		errs = append(errs, b.placeOf(ctx, jobs[i]).save(ctx, toldFile, &told{State: now.State}))
	}
	return errors.Join(errs...)
}

// message is the body of a post.
type message struct {
	Text     string `json:"text"`
	Job      string `json:"job"`
	State    State  `json:"state"`
	Previous State  `json:"previous"`
}

func (b *Board) message(j Job, previous State) message {
	text := fmt.Sprintf("etl: job %s is %s", j.Name, j.State)
	if j.Reason != "" && !j.Private {
		text += ": " + j.Reason
	}
	text += "\nIn " + b.scope.String()
	// A reason can quote a producer, whose text must not mention people or make links in a chat.
	inert := strings.NewReplacer("<", "‹", ">", "›", "@", "＠", "](", "] (")
	return message{Text: inert.Replace(text), Job: j.Name, State: j.State, Previous: previous}
}

const postTimeout = 20 * time.Second

// post sends a message. Any part of the address may be the secret, so no error quotes it, the server or the network.
func post(ctx context.Context, template string, m message) error {
	address, err := download.ExpandURL(template)
	if err != nil {
		return err // It names only a variable.
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(jsonfile.Text(m)))
	if err != nil || request.URL.Host == "" {
		return errors.New("its value is not an http:// or https:// address")
	}
	request.Header.Set("Content-Type", "application/json")
	// A redirect would turn the post into a GET, which then looks like success.
	noRedirect := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := (&http.Client{Timeout: postTimeout, CheckRedirect: noRedirect}).Do(request)
	if err != nil {
		return errors.New("the address could not be reached")
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("the address answered HTTP %d", response.StatusCode)
	}
	return nil
}

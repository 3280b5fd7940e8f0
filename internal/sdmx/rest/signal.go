package rest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/etl/etl/internal/model/sdmxquery"
	"github.com/etl/etl/internal/platform/download"
	"github.com/etl/etl/internal/sdmx"
	"github.com/etl/etl/internal/sdmx/obs"
)

// Signal is a provider's cheap sign of an update. While Data stays the same,
// so does the data. It is empty where the provider gives none.
type Signal struct {
	Data      string
	Structure string    // changes with the structure, as far as the provider tells
	Time      time.Time // of the update, in UTC, where Data says so beyond doubt
}

func (c *Client) signalKind() (kind string, names []string) {
	kind, list, _ := strings.Cut(c.Provider.Signal, ":")
	return kind, strings.Fields(strings.ReplaceAll(list, ",", " "))
}

// SignalIsHTTP reports whether a conditional request for data is the provider's update signal.
func (c *Client) SignalIsHTTP() bool { return c.Provider.Signal == "http" }

// SignalOf returns the signal that a dataflow from List carries. If listed is
// false, this provider keeps its signals elsewhere, or has none: see Signal.
func (c *Client) SignalOf(flow *sdmx.Dataflow) (s Signal, listed bool) {
	kind, names := c.signalKind()
	if kind == "catalogue" {
		names = []string{releaseTime}
	} else if kind != "annotation" {
		return Signal{}, false
	}
	for _, name := range names {
		if stamp := flow.Annotation(name); stamp != "" {
			s = signalAt(stamp)
			s.Structure = strings.Join([]string{flow.String(), flow.Structure.String(), flow.Annotation("UPDATE_STRUCTURE")}, " ")
			break
		}
	}
	return s, true
}

// signalAt makes a signal from the time of an update.
func signalAt(stamp string) Signal {
	for _, layout := range []string{"2006-01-02T15:04:05Z0700", time.RFC3339, "2006-01-02T15:04Z07:00"} {
		if t, err := time.Parse(layout, stamp); err == nil {
			return Signal{Data: stamp, Time: t.UTC()}
		}
	}
	// A date with no time would miss a second update on that day. So it is no signal until the day is over in every zone.
	for _, layout := range []string{time.DateOnly, "02/01/2006", "01/02/2006"} {
		if day, err := time.Parse(layout, stamp); err == nil && time.Since(day).Abs() < 48*time.Hour {
			return Signal{}
		}
	}
	return Signal{Data: stamp}
}

// Signal makes one small request. Ask before downloading the data: an update
// in between then shows next time. A provider that does not answer as expected
// has no signal; one that is down is an error.
func (c *Client) Signal(ctx context.Context, q sdmxquery.Query) (s Signal, err error) {
	if err := q.Check(); err != nil {
		return s, err
	}
	q = c.withAgency(q)
	var found *sdmx.Structure
	switch kind, names := c.signalKind(); kind {
	case "annotation":
		found, _, err = c.structure(ctx, c.structureRequest("dataflow", q, "none"), "")
	case "catalogue":
		found, err = c.catalogue(ctx, "")
	case "constraint":
		s, err = c.constraintSignal(ctx, q)
	case "attribute":
		s, err = c.attributeSignal(ctx, q, names[0])
	}
	if found != nil && ambiguous(found, q) == nil {
		if flow := found.Resolver(sdmx.Strict{}).Dataflow(refOf(q)); flow != nil {
			s, _ = c.SignalOf(flow)
		}
	}
	if Rejected(err) || errors.Is(err, ErrTooLarge) {
		return Signal{}, nil
	}
	return s, err
}

func (c *Client) constraintKind() string {
	if c.isV2() {
		return "dataconstraint"
	}
	return "contentconstraint"
}

// constraintSignal reads the availability constraint that .Stat servers renew with each upload.
func (c *Client) constraintSignal(ctx context.Context, q sdmxquery.Query) (s Signal, err error) {
	q.Dataflow = "CR_A_" + q.Dataflow
	found, _, err := c.structure(ctx, c.structureRequest(c.constraintKind(), q, ""), "")
	if err != nil {
		return s, err
	}
	var stamps []string
	for _, constraint := range found.Constraints {
		if constraint.ValidFrom == "" {
			continue
		}
		from := signalAt(constraint.ValidFrom)
		if from.Data == "" || from.Time.After(time.Now()) {
			return Signal{}, nil // under embargo: the data will change, and this will not
		}
		stamps = append(stamps, fmt.Sprint(constraint.Ref, " ", constraint.ValidFrom, " ", constraint.Annotation("obs_count")))
		if from.Time.After(s.Time) {
			s.Time = from.Time
		}
	}
	slices.Sort(stamps)
	s.Data = strings.Join(stamps, "; ")
	return s, nil
}

// attributeSignal asks for one observation of each series, which comes with the date of its update.
func (c *Client) attributeSignal(ctx context.Context, q sdmxquery.Query, attribute string) (s Signal, err error) {
	if len(q.Key.Codes) > 0 || c.isV2() {
		d, err := c.Describe(ctx, q, "")
		if err != nil {
			return s, err
		}
		q = d.Query
	}
	q.Params = merged(q.Params, map[string]string{"lastNObservations": "1", "firstNObservations": ""})
	dir, err := os.MkdirTemp("", "etl-sdmx-")
	if err != nil {
		return s, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "response")
	response, err := c.Data(ctx, q, download.Validators{}, path)
	if err != nil {
		return s, err
	}
	message, err := sdmx.ReadCurrent(ctx, sdmx.File(path), sdmx.Options{})
	if err != nil {
		return s, c.Secrets(q).Hide(withOrigin(response.URL, path, err))
	}
	defer message.Close()
	column := slices.IndexFunc(message.Columns, func(c obs.Column) bool { return strings.EqualFold(c.ID, attribute) })
	if column < 0 {
		return s, nil
	}
	stamps := map[string]bool{}
	err = message.Each(ctx, func(batch *obs.Batch) error {
		for row := range batch.Len {
			stamps[string(batch.Value(column, row))] = true
		}
		return nil
	})
	newest := Signal{}
	for stamp := range stamps {
		s = signalAt(stamp)
		if s.Data == "" {
			return Signal{}, err
		}
		if cmp.Or(s.Time.Compare(newest.Time), cmp.Compare(s.Data, newest.Data)) > 0 {
			newest = s
		}
	}
	hash, hashErr := message.ContentHash(ctx)
	if newest.Data != "" {
		newest.Data += " " + hash
	}
	return newest, errors.Join(err, hashErr)
}

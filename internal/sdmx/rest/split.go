package rest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/etl/etl/internal/model/sdmxquery"
	"github.com/etl/etl/internal/platform/download"
	"github.com/etl/etl/internal/sdmx"
	"github.com/etl/etl/internal/sdmx/obs"
)

const (
	// maxRequests bounds the requests for one query, with those that are refused or empty.
	maxRequests = 5000
	// An open end is halved as if it lay openYears away, as far as these years. The outermost part keeps it open.
	openYears, earliestYear, latestYear = 64, 1500, 2200
)

// Download saves a Dataset's data at path, as [Client.Data] does. If that is too large for one
// request, it is asked for in parts, and the file is a zip of the replies. Pass the result to [Client.ReadWhole].
func (c *Client) Download(ctx context.Context, d *Dataset, since download.Validators, path string) (download.Response, error) {
	response, tooLarge := c.Data(ctx, d.Query, since, path)
	if !errors.Is(tooLarge, ErrTooLarge) {
		return response, tooLarge
	}
	c.downloads.Observer.Note(c.ID + " " + d.asked.Dataflow + ": too large for one request; asking for it in parts")
	return c.downloadParts(ctx, d, path, tooLarge)
}

// downloadParts saves a zip of replies at path. The error is, or wraps, tooLarge if the query cannot be split.
func (c *Client) downloadParts(ctx context.Context, d *Dataset, path string, tooLarge error) (download.Response, error) {
	dir, err := os.MkdirTemp(filepath.Dir(path), "parts-")
	if err != nil {
		return download.Response{}, err
	}
	defer os.RemoveAll(dir)
	s := &splitter{Client: c, dataset: d, dimensions: d.Schema.Dimensions(), dir: dir}
	if err := s.download(ctx, tooLarge); err != nil {
		return download.Response{}, err
	}
	// There are no validators, since those of one part say nothing of the others.
	return download.Response{URL: d.origin, Status: http.StatusOK, Size: s.size}, sdmx.WriteParts(path, s.replies)
}

// splitter asks for one query in parts.
type splitter struct {
	*Client
	dataset    *Dataset
	dimensions []sdmx.Field
	known      [][]string // by dimension, every code that the dataflow may use; nil until needed
	byYears    bool       // asking for fewer years helps

	dir      string
	replies  []string
	size     int64
	requests int
}

// part is a piece of a query.
type part struct {
	codes      [][]string // by dimension; none stands for any
	start, end string     // periods; empty for an open end
}

func (s *splitter) download(ctx context.Context, tooLarge error) error {
	asked := s.dataset.asked
	codes, err := s.positions(asked.Key, s.dimensions)
	if err != nil || strings.Contains(asked.Key.Text, ",") { // Several whole keys have no one position for a dimension.
		return tooLarge
	}
	before := s.signal(ctx)
	params := merged(s.Params, asked.Params)
	whole := part{codes, params["startPeriod"], params["endPeriod"]}
	if s.byYears, err = s.yearsHelp(ctx, whole); err != nil {
		return err
	}
	if err := s.split(ctx, whole, tooLarge); err != nil {
		return err
	}
	if len(s.replies) == 0 {
		return fmt.Errorf("%w (it was split, but no part had any data)", tooLarge)
	}
	if before != "" && s.signal(ctx) != before {
		return fmt.Errorf("the update signal of %s %s changed while its parts were downloaded, so they may be of two releases; try again",
			s.ID, asked.Dataflow)
	}
	return ctx.Err()
}

// signal returns "" where there is none to be had. If the provider is down, the next request says so.
func (s *splitter) signal(ctx context.Context) string {
	signal, _ := s.Signal(ctx, s.dataset.Query)
	return signal.Data
}

// yearsHelp tries the last two years. They are refused too by a provider that limits series, or that ignores periods.
func (s *splitter) yearsHelp(ctx context.Context, whole part) (bool, error) {
	if s.byPeriod(whole, 1) == nil {
		return false, nil
	}
	last := yearOf(whole.end, time.Now().Year()-1)
	recent := s.queryOf(s.dataset, part{whole.codes, strconv.Itoa(last - 1), strconv.Itoa(last)})
	_, err := s.Data(ctx, recent, download.Validators{}, filepath.Join(s.dir, "trial"))
	if err == nil || errors.Is(err, ErrNoResults) {
		return true, nil
	}
	if errors.Is(err, ErrTooLarge) || Rejected(err) {
		return false, nil
	}
	return false, err
}

// split asks for the pieces of a part that was too large, and for their pieces in turn.
// Periods come first where they help, since their open ends cover the whole whatever codes it holds.
func (s *splitter) split(ctx context.Context, p part, tooLarge error) error {
	var pieces []part
	if s.byYears {
		pieces = s.byPeriod(p, 1)
	}
	if pieces == nil {
		if err := s.listCodes(ctx); err != nil {
			return err
		}
		pieces = s.byDimension(p)
	}
	if pieces == nil {
		pieces = s.byPeriod(p, 1)
	}
	if pieces == nil {
		pieces = s.byPeriod(p, 0)
	}
	if pieces == nil {
		return fmt.Errorf("%w (it cannot be split any further)", tooLarge)
	}
	for _, piece := range pieces {
		err := s.ask(ctx, piece)
		if errors.Is(err, ErrTooLarge) {
			err = s.split(ctx, piece, err)
		} else if errors.Is(err, ErrNoResults) {
			continue
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *splitter) ask(ctx context.Context, p part) error {
	s.requests++
	if s.requests > maxRequests || len(s.replies) == sdmx.MaxParts {
		return fmt.Errorf("%s %s takes more than the limit of %d parts or %d requests; %s",
			s.ID, s.dataset.Ref.ID, sdmx.MaxParts, maxRequests, askForLess)
	}
	path := filepath.Join(s.dir, strconv.Itoa(len(s.replies)))
	response, err := s.Data(ctx, s.queryOf(s.dataset, p), download.Validators{}, path)
	if err == nil {
		s.replies, s.size = append(s.replies, path), s.size+response.Size
	}
	return err
}

func (c *Client) queryOf(d *Dataset, p part) sdmxquery.Query {
	q := d.asked
	q.Params = merged(q.Params, map[string]string{"startPeriod": p.start, "endPeriod": p.end})
	return c.withKey(q, p.codes, d.Schema.Dimensions())
}

// byPeriod halves the years. With an overlap of one year, a week that spans New Year is whole in one of the halves.
// It returns nil if there are too few years, or if the query counts observations from an end.
func (s *splitter) byPeriod(p part, overlap int) []part {
	params := merged(s.Params, s.dataset.asked.Params)
	if params["firstNObservations"]+params["lastNObservations"]+params["c[TIME_PERIOD]"] != "" {
		return nil
	}
	last := yearOf(p.end, time.Now().Year()+1)
	first := yearOf(p.start, max(last-openYears, earliestYear))
	if p.end == "" && first+overlap >= last { // Projections go on past this year.
		last = min(first+openYears, latestYear)
	}
	hasPeriods := s.dataset.Schema.Field(obs.TimePeriod) != nil
	if first+overlap >= last || !hasPeriods {
		return nil
	}
	middle := (first + last) / 2
	return []part{{p.codes, p.start, strconv.Itoa(middle)}, {p.codes, strconv.Itoa(middle + 1 - overlap), p.end}}
}

func yearOf(period string, otherwise int) int {
	if year, err := strconv.Atoi(period[:min(4, len(period))]); err == nil {
		return year
	}
	return otherwise
}

package rest

import (
	"context"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"os"

	"github.com/etl/etl/internal/model/sdmxquery"
	"github.com/etl/etl/internal/platform/download"
	"github.com/etl/etl/internal/sdmx"
)

// releaseTime is the annotation that a table's release time is given as.
const releaseTime = "RELEASE_TIME"

// catalogue turns Statistics Canada's list of tables, which is not SDMX, into a
// message of dataflows, so that callers need know of nothing else.
func (c *Client) catalogue(ctx context.Context, path string) (*sdmx.Structure, error) {
	r := c.request(c.address(c.Paths.Catalogue, "", sdmxquery.Query{}, nil), "application/json", "catalogue")
	f, err := c.downloads.Open(ctx, r)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var tables []struct {
		ProductID   json.Number `json:"productId"`
		Title       string      `json:"cubeTitleEn"`
		ReleaseTime string      `json:"releaseTime"`
	}
	if err := json.NewDecoder(f).Decode(&tables); err != nil {
		head, _ := io.ReadAll(io.NewSectionReader(f, 0, 4096))
		return nil, r.Secrets().Hide(fmt.Errorf("%s: not a list of tables (%w): \"%s\"", download.Shown(r.URL), err, download.Quote(head)))
	}

	type dataflow struct {
		ID         string `xml:"id,attr"`
		Agency     string `xml:"agencyID,attr"`
		Version    string `xml:"version,attr"`
		Released   string `xml:"Annotations>Annotation>AnnotationTitle"`
		Annotation string `xml:"Annotations>Annotation>AnnotationType"`
		Name       string
	}
	var message struct {
		XMLName xml.Name   `xml:"http://www.sdmx.org/resources/sdmxml/schemas/v2_1/message Structure"`
		Flows   []dataflow `xml:"Structures>Dataflows>Dataflow"`
	}
	for _, t := range tables {
		message.Flows = append(message.Flows, dataflow{t.ProductID.String(), c.Agency, "1.0", t.ReleaseTime, releaseTime, t.Title})
	}
	text, err := xml.Marshal(message)
	if err == nil && path != "" {
		err = os.WriteFile(path, text, 0o666)
	}
	if err != nil {
		return nil, err
	}
	return sdmx.ReadStructure(ctx, sdmx.Bytes("the catalogue", text))
}

package mirror

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/etl/etl/internal/platform/jsonfile"
	"github.com/etl/etl/internal/sdmx"
	"github.com/etl/etl/internal/sdmx/obs"
)

// textColumn keeps a value that is no number, such as <1, since VALUE cannot.
const textColumn = "OBS_VALUE_TEXT"

// datasetJSON is dataset.json; the model wants its keys sorted.
type datasetJSON struct {
	AttributesLabels       map[string]string            `json:"attributes_labels"`
	AttributesValuesLabels map[string]map[string]string `json:"attributes_values_labels"`
	Code                   string                       `json:"code"`
	Description            string                       `json:"description,omitempty"`
	DimensionsCodesOrder   []string                     `json:"dimensions_codes_order"`
	DimensionsLabels       map[string]string            `json:"dimensions_labels"`
	DimensionsValuesLabels map[string]map[string]string `json:"dimensions_values_labels"`
	Name                   string                       `json:"name,omitempty"`
	Series                 struct {
		Path string `json:"path"`
	} `json:"series"`
}

// writeDataset converts one flow into dir.
func writeDataset(ctx context.Context, dir string, flow mirrored, strict sdmx.Strict) (rows int64, warnings []string, err error) {
	structure, err := sdmx.ReadStructure(ctx, sdmx.File(filepath.Join(flow.folder, structureFile)).Stored())
	if err != nil {
		return 0, nil, err
	}
	if structure.Resolver(sdmx.Strict{}).Dataflow(flow.ref()) == nil {
		structure.Dataflows = append(structure.Dataflows, flow.dataflow())
	}
	// Even a strict run reads the data leniently. A reference that does not match then loses labels, but never a series' key.
	options := sdmx.Options{Structure: structure, Flow: flow.ref()}
	message, err := sdmx.ReadCurrent(ctx, sdmx.File(filepath.Join(flow.folder, flow.Data)).Stored(), options)
	if err != nil {
		return 0, nil, err
	}
	defer message.Close()
	if message.Column(obs.TimePeriod) < 0 {
		return 0, nil, errors.New("the dataflow has no time dimension, and the data model holds only time series; --exclude leaves it out")
	}
	schema, warnings := labelSchema(structure, message, flow.ref(), strict)
	profiles, err := profileColumns(ctx, message, schema)
	if err != nil {
		return 0, nil, err
	}

	file, err := os.Create(filepath.Join(dir, seriesFile))
	if err != nil {
		return 0, nil, err
	}
	w := newSeriesWriter(file, message.Columns, profiles, flow.code)
	if err := errors.Join(w.write(ctx, message.Table), file.Close()); err != nil {
		return 0, nil, err
	}
	described, unlabelled := describe(flow, message.Columns, schema, profiles, w.hasText)
	warnings = slices.Concat(warnings, unlabelled, w.warnings())
	return message.Rows, warnings, os.WriteFile(filepath.Join(dir, datasetFile), jsonfile.Text(described), 0o666)
}

// labelSchema returns where labels come from, or nil, and every warning so far.
func labelSchema(structure *sdmx.Structure, message *sdmx.Message, flow sdmx.Ref, strict sdmx.Strict) (*sdmx.Schema, []string) {
	lenient := message.Schema
	strict.Dataflows = false
	if strict == (sdmx.Strict{}) || lenient == nil || lenient.DataStructure == nil {
		return lenient, message.Warnings
	}
	warnings := slices.DeleteFunc(slices.Clone(message.Warnings), func(w string) bool { return slices.Contains(lenient.Warnings, w) })
	// The data names a dataflow or a data structure, and the dataflow a data structure.
	refs := []sdmx.Ref{message.Ref, flow, lenient.DataStructure.Ref}
	refs[2].Class = "DataStructure"
	var schema *sdmx.Schema
	for _, ref := range refs {
		var err error
		schema, err = structure.Schema(ref, strict)
		if err == nil {
			warnings = sdmx.AddWarnings(warnings, schema.Warnings...)
		} else if ref.ID != "" && strict.Structures {
			return nil, append(warnings, err.Error())
		}
	}
	return schema, warnings
}

// describe labels the components and codes that the data uses.
func describe(flow mirrored, columns []obs.Column, schema *sdmx.Schema, profiles []profile, hasText bool) (datasetJSON, []string) {
	var warnings []string
	d := datasetJSON{
		Code: flow.code, Name: flow.Name, Description: flow.Description, DimensionsCodesOrder: []string{},
		DimensionsLabels: map[string]string{}, DimensionsValuesLabels: map[string]map[string]string{},
		AttributesLabels: map[string]string{}, AttributesValuesLabels: map[string]map[string]string{},
	}
	d.Series.Path = seriesFile
	for i, c := range columns {
		label := ""
		field := schema.Field(c.ID)
		if field != nil && field.Concept != nil {
			label = field.Concept.Name.String()
		}
		switch f := profiles[i]; {
		case c.Role == obs.Dimension:
			d.DimensionsCodesOrder = append(d.DimensionsCodesOrder, c.ID)
			d.DimensionsLabels[c.ID], d.DimensionsValuesLabels[c.ID] = label, f.used
		case isAttribute(c) && f.filled:
			d.AttributesLabels[c.ID] = label
			if field != nil && field.Coded {
				d.AttributesValuesLabels[c.ID] = f.used
			}
		}
		if code := profiles[i].unknown; code != "" {
			warnings = append(warnings, fmt.Sprintf("%s has codes that %s lacks, such as %.60q; they have no label",
				c.ID, field.Codelist.Ref, code))
		}
	}
	if hasText {
		d.AttributesLabels[textColumn] = "Observation value that is not a number"
	}
	return d, warnings
}

// isAttribute counts any further measure as one, since an observation has one VALUE.
func isAttribute(c obs.Column) bool {
	return c.Role == obs.Attribute || c.Role == obs.Measure && c.ID != obs.Value
}

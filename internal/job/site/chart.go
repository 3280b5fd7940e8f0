package site

import (
	"encoding/json"
	"path"
)

// chart is what chart.js is told.
type chart struct {
	File     string   `json:"file"`
	Name     string   `json:"name"`
	Daily    bool     `json:"daily"`
	Zero     int32    `json:"zero"`
	First    int32    `json:"first"`
	Last     int32    `json:"last"`
	Text     bool     `json:"text"`
	Sample   bool     `json:"sample"`
	Partly   bool     `json:"partly"` // only some of its inputs are samples
	Unit     string   `json:"unit"`
	Decimals *int     `json:"decimals"`
	Chosen   []string `json:"chosen"`
	Fallback []string `json:"fallback"`
}

func chartOf(v *datasetView, ind *indicatorView) chart {
	o := ind.Outline
	c := chart{
		File: path.Base(path.Dir(o.File)) + "/" + path.Base(o.File), Name: ind.Name(), Daily: ind.Daily, Zero: ind.Zero,
		First: o.First, Last: o.Last, Text: o.Text, Sample: v.Sample, Unit: ind.ShortUnit(), Fallback: o.Suggested,
		Partly: v.PartlySample(),
	}
	// Display and presentation are free-form, so a value of an unexpected type is ignored.
	var config struct{ SelectedEntityNames []string }
	if json.Unmarshal(ind.Meta.Presentation["grapher_config"], &config) == nil {
		c.Chosen = config.SelectedEntityNames
	}
	// Charts show values as stored. Decimal places that were chosen for converted values could round them to zero.
	factor, decimals := 1.0, 0
	_ = json.Unmarshal(ind.Meta.Display["conversionFactor"], &factor)
	if raw := ind.Meta.Display["numDecimalPlaces"]; factor == 1 && json.Unmarshal(raw, &decimals) == nil && string(raw) != "null" {
		c.Decimals = new(min(max(decimals, 0), 20))
	}
	return c
}

package mirror

import (
	"path/filepath"
	"strings"

	"github.com/etl/etl/internal/platform/safename"
	"github.com/etl/etl/internal/sdmx"
)

// folderName joins a flow's agency, id and version with commas, since a safe name never holds one.
func folderName(ref sdmx.Ref) string {
	return safename.Of(ref.Agency) + "," + safename.Of(ref.ID) + "," + safename.Of(ref.Version)
}

// makeDistinct adds a tag to names that differ only in case, which some file systems would take for one name.
func makeDistinct(names []string, identity func(i int) string) {
	count := map[string]int{}
	for _, name := range names {
		count[strings.ToLower(name)]++
	}
	for i, name := range names {
		if count[strings.ToLower(name)] > 1 {
			names[i] += safename.Tag(identity(i))
		}
	}
}

// assignCodes uses a flow's id, with its agency and version where those tell it
// from another. Listed flows count too, so that a code stays as the mirror fills.
func assignCodes(flows []mirrored, listed []*sdmx.Dataflow) {
	type family struct{ agency, id string }
	agency, shared := map[string]string{}, map[string]bool{}
	versioned := map[family]bool{}
	note := func(versions map[family]string, ref sdmx.Ref) {
		if other, known := agency[ref.ID]; known && other != ref.Agency {
			shared[ref.ID] = true
		}
		f := family{ref.Agency, ref.ID}
		if other, known := versions[f]; known && other != ref.Version {
			versioned[f] = true
		}
		agency[ref.ID], versions[f] = ref.Agency, ref.Version
	}
	inCatalogue, inMirror := map[family]string{}, map[family]string{}
	for _, flow := range listed {
		note(inCatalogue, flow.Ref)
	}
	for _, flow := range flows {
		note(inMirror, flow.ref())
	}
	codes := make([]string, len(flows), len(flows)+2)
	for i, flow := range flows {
		code := flow.ID
		if shared[flow.ID] {
			code = flow.Agency + "." + code
		}
		if versioned[family{flow.Agency, flow.ID}] {
			code += "." + flow.Version
		}
		codes[i] = safename.Of(code)
	}
	// No dataset may take the name of a file beside it.
	codes = append(codes, providerFile, treeFile)
	makeDistinct(codes, func(i int) string {
		if i >= len(flows) {
			return ""
		}
		return filepath.Base(flows[i].folder)
	})
	for i := range flows {
		flows[i].code = codes[i]
	}
}

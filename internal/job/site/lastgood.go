package site

import (
	"maps"

	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/model/access"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/platform/workspace"
)

// lastGood is the catalogue that a server's pages show, with the means to tell whether they may outlast a broken file.
type lastGood struct {
	*Catalogue
	eng      *engine.Engine
	reader   *engine.Reader // holds its tables open, so that any of its pages can still be made
	mentions map[string]int // of private steps in the DAG's files
	loaded   string         // its digest before the jobs were read
}

// mayBeShown reports whether nothing on the pages has turned private or restricted, as far as broken files can tell.
func (l *lastGood) mayBeShown() bool {
	ws := l.eng.Workspace
	salvaged, _ := dag.Salvage(ws.Sources, workspace.DAGFile)
	mentions := access.PrivateMentions(ws.Sources, salvaged.Files)
	maps.Copy(mentions, access.PrivateMentions(ws.Sources, l.graph.Files))
	for step, count := range mentions {
		if count > l.mentions[step] && !l.Private {
			return false
		}
	}
	reader := l.eng.Read()
	defer reader.Close()
	// What is left of the DAG may lack a step that restricts others, so the last good one is asked too.
	for _, graph := range []*dag.Graph{salvaged, l.graph} {
		_, private, withheld := lookAtAll(ws, reader, graph)
		for _, u := range l.named() {
			e := l.byURI[u]
			if private.Has(u) && !l.Private || withheld.Has(u) && e != nil && !e.Withheld {
				return false
			}
		}
	}
	return true
}

// named lists the steps that any page names.
func (c *Catalogue) named() (uris []dag.URI) {
	for _, e := range c.entries {
		uris = append(uris, e.URI)
	}
	for _, failure := range c.Failures {
		uris = append(uris, failure.URI)
	}
	return uris
}

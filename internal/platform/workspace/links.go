package workspace

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Links follows the symbolic links in a workspace's working tree. It remembers each folder, so it is for one goroutine.
type Links struct {
	root    string
	folders map[string]route
}

// route is where a path leads, and the links on the way there. All its paths are absolute, and pass through no link.
type route struct {
	links []string
	end   string
}

// Links returns a Links that sees each folder as it is at first use.
func (w *Workspace) Links() *Links {
	root := route{end: "/"}.follow(w.Root).end
	return &Links{root: root, folders: map[string]route{".": {end: root}}}
}

// Route returns each link that is passed in opening name, and last the file that is reached, which need not exist.
// A change to any of them changes what name holds. The paths start from the workspace's root, and may leave it.
func (l *Links) Route(name string) []string {
	r := l.folder(filepath.Dir(name)).follow(filepath.Base(name))
	if len(r.links) == 0 {
		return []string{name}
	}
	var paths []string
	for _, absolute := range slices.Concat(r.links, []string{r.end}) {
		relative, _ := filepath.Rel(l.root, absolute) // both are absolute
		paths = append(paths, relative)
	}
	return paths
}

func (l *Links) folder(dir string) route {
	r, known := l.folders[dir]
	if !known && dir != "/" {
		r = l.folder(filepath.Dir(dir)).follow(filepath.Base(dir))
		l.folders[dir] = r
	}
	return r
}

// follow goes on from the route's end, one part of a path at a time, as the kernel does.
func (r route) follow(path string) route {
	const mostLinks = 40 // more means a loop
	if filepath.IsAbs(path) {
		r.end = "/"
	}
	for part := range strings.SplitSeq(path, "/") {
		next := filepath.Join(r.end, part)
		if target, err := os.Readlink(next); err == nil && len(r.links) < mostLinks {
			r.links = append(slices.Clip(r.links), next)
			r = r.follow(target)
		} else {
			r.end = next
		}
	}
	return r
}

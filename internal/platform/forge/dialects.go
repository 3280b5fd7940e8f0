package forge

import (
	"net/http"
	"net/url"
	"strings"
)

// dialect is how one forge spells what all three can do.
type dialect struct {
	repository, requests string // addresses
	editMethod           string
	// These name the fields of a request.
	head, base, body string
	// closeField set to closeValue closes a request.
	closeField, closeValue string
	// searches gives the queries that list a branch's requests, newest first. Each may list others too.
	searches func(head, base string) []url.Values
}

// dialects lists the forges that a remote may be on.
func dialects(remote string) ([]dialect, error) {
	site, path, err := parseRemote(remote)
	if err != nil {
		return nil, err
	}
	parts := strings.Split(path, "/")
	if len(parts) < 2 {
		return nil, ErrNone
	}
	// Gitea may be served from a folder of its host.
	folder, owner, name := parts[:len(parts)-2], parts[len(parts)-2], parts[len(parts)-1]
	switch host := strings.ToLower(site.Host); {
	case host == "github.com" || host == "ssh.github.com" || host == "www.github.com":
		return []dialect{gitHub("https://api.github.com", owner, name)}, nil
	case strings.HasSuffix(host, ".ghe.com"):
		return []dialect{gitHub("https://api."+host, owner, name)}, nil
	case host == "gitlab.com" || host == "altssh.gitlab.com":
		return []dialect{gitLab("https://gitlab.com/api/v4", path)}, nil
	}
	return []dialect{
		gitea(site.JoinPath(folder...).JoinPath("api/v1").String(), owner, name),
		gitLab(site.String()+"/api/v4", path),
		gitHub(site.String()+"/api/v3", owner, name),
	}, nil
}

func gitHub(api, owner, name string) dialect {
	repository := api + "/repos/" + url.PathEscape(owner) + "/" + url.PathEscape(name)
	return dialect{
		repository: repository, requests: repository + "/pulls", editMethod: http.MethodPatch,
		head: "head", base: "base", body: "body", closeField: "state", closeValue: "closed",
		searches: func(head, base string) []url.Values {
			return []url.Values{{"state": {"all"}, "head": {owner + ":" + head}, "base": {base}, "per_page": {"100"}}}
		},
	}
}

// gitea follows GitHub, but cannot search by head. Open requests are listed apart, so that an old one is still found.
func gitea(api, owner, name string) dialect {
	d := gitHub(api, owner, name)
	d.searches = func(_, _ string) []url.Values {
		return []url.Values{{"state": {"open"}, "limit": {"50"}}, {"state": {"closed"}, "limit": {"50"}}}
	}
	return d
}

func gitLab(api, path string) dialect {
	repository := api + "/projects/" + url.PathEscape(path)
	return dialect{
		repository: repository, requests: repository + "/merge_requests", editMethod: http.MethodPut,
		head: "source_branch", base: "target_branch", body: "description", closeField: "state_event", closeValue: "close",
		searches: func(head, base string) []url.Values {
			return []url.Values{{"state": {"all"}, "source_branch": {head}, "target_branch": {base}, "per_page": {"100"}}}
		},
	}
}

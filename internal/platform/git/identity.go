package git

import (
	"net/url"
	"path/filepath"
	"strings"
)

// Identity names the remote in the same way in every clone, whether that reaches it by SSH or HTTPS. It holds no secret.
func (m *Remote) Identity() string {
	config, _ := m.repo.config() // It was read when the Remote was made.
	return identity(m.repo.top, config["remote."+m.Name+".url"])
}

// identity reduces an address to its host and path. A relative folder starts at top.
func identity(top, address string) string {
	name := strings.TrimPrefix(address, "file://")
	host, path, hasColon := strings.Cut(name, ":")
	u, err := url.Parse(name)
	switch {
	case err == nil && u.Host != "":
		name = strings.ToLower(u.Hostname()) + u.Path
	case strings.HasPrefix(path, "//"): // A password has kept it from parsing.
		name = strings.TrimPrefix(path[strings.LastIndex(path, "@")+1:], "//")
	case hasColon && !strings.Contains(host, "/"): // This is user@host:path.
		name = strings.ToLower(host[strings.LastIndex(host, "@")+1:]) + "/" + strings.TrimPrefix(path, "/")
	default:
		name = from(top, name)
		if resolved, err := filepath.EvalSymlinks(name); err == nil {
			name = resolved
		}
	}
	return strings.TrimRight(strings.TrimSuffix(strings.TrimRight(name, "/"), ".git"), "/")
}

package git

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
)

const tokenVariable = "ETL_GIT_TOKEN"

// Token is what the user gave etl to reach the remote and its forge, or "".
func Token() string { return os.Getenv(tokenVariable) }

// MayCarryToken reports whether a web address is encrypted, or else on this machine.
func MayCarryToken(u *url.URL) bool {
	isLocal := u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
	return u.Scheme == "https" || u.Scheme == "http" && isLocal
}

// tokenHelper is a credential helper. It reads the token from the environment, so no command line shows it.
const tokenHelper = `!f() { printf 'password=%s\n' "$` + tokenVariable + `"; }; f`

// setting is a key of git's configuration, with its value.
type setting struct{ key, value string }

// credentials returns the environment variables with which git reaches a remote unattended.
func (r *Repo) credentials(remote string, config map[string]string) (env []string, err error) {
	if cmp.Or(os.Getenv("GIT_SSH_COMMAND"), os.Getenv("GIT_SSH"), config["core.sshcommand"]) == "" {
		env = append(env, "GIT_SSH_COMMAND=ssh -o BatchMode=yes -o ConnectTimeout=30 -o ServerAliveInterval=30")
	}
	// A remote that is marked as a mirror would refuse the push of a single branch.
	settings := []setting{{"remote." + remote + ".mirror", "false"}}
	if Token() != "" {
		for _, direction := range []struct{ flag, key string }{{"--no-push", ".url"}, {"--push", ".pushurl"}} {
			address, err := r.run("remote", "get-url", direction.flag, "--", remote)
			if err != nil {
				return nil, err
			}
			more, err := tokenSettings(strings.TrimSpace(address), config["remote."+remote+direction.key], config)
			if err != nil {
				return nil, err
			}
			settings = append(settings, more...)
		}
	}
	// These follow any settings that the user passes in the same way.
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	for _, s := range settings {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, s.key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, s.value))
		count++
	}
	return append(env, fmt.Sprint("GIT_CONFIG_COUNT=", count)), nil
}

// tokenSettings makes git offer the token to the host of address and to no other, even after
// a redirect. configured is the address before git applied url.<base>.insteadOf to it.
func tokenSettings(address, configured string, config map[string]string) ([]setting, error) {
	if !strings.HasPrefix(address, "http://") && !strings.HasPrefix(address, "https://") {
		return nil, nil
	}
	u, err := url.Parse(address)
	if err != nil {
		return nil, errors.New("its URL is malformed") // The parser's error would quote a password.
	}
	if !MayCarryToken(u) {
		return nil, errors.New(tokenVariable + " would travel unencrypted; give the remote an https:// URL")
	}
	scope := "credential." + u.Scheme + "://" + u.Host
	settings := []setting{
		{scope + ".helper", ""}, // This turns off the user's helpers, which might store the token.
		{scope + ".helper", tokenHelper},
		{scope + ".username", "x-access-token"},
	}
	// CI systems leave credentials of their own in a URL or a header, and the token must win over them.
	if _, hasPassword := u.User.Password(); hasPassword && configured != "" {
		u.User = url.User(u.User.Username())
		settings = append(settings, setting{"url." + u.String() + ".insteadOf", configured})
	}
	for key, value := range config {
		if strings.HasSuffix(key, ".extraheader") && strings.HasPrefix(strings.ToLower(value), "authorization:") {
			settings = append(settings, setting{key, ""})
		}
	}
	return settings, nil
}

// withRemedy adds what to do to a refusal of git's credentials.
func withRemedy(err error) error {
	switch {
	case mentions(err, "could not read Username", "could not read Password", "Authentication failed", "returned error: 403"):
		return fmt.Errorf("%w\n  set %s to a token that may push, or set up a git credential helper", err, tokenVariable)
	case mentions(err, "Host key verification failed", "Permission denied ("):
		return fmt.Errorf("%w\n  ssh needs the host in known_hosts, and a key that is in the agent or has no passphrase", err)
	}
	return err
}

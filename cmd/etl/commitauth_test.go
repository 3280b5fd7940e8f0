package main

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	"github.com/etl/etl/internal/testkit"
)

func TestCommitOverHTTPS(t *testing.T) {
	t.Parallel()
	d := deploy(t, 1)
	backend := gitHandler(t, d.bare)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "right-token" {
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	defer server.Close()
	c, url := d.clone(), server.URL+"/remote.git"
	c.git("remote", "set-url", "origin", url)
	c.pin("d0", 11)
	c.commit(1, "certificate", dvc("d0"))
	c.write(".git/ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	c = c.with("GIT_SSL_CAINFO=" + filepath.Join(c.dir, ".git/ca.pem"))
	c.commit(1, "set ETL_GIT_TOKEN", dvc("d0"))
	c.with("ETL_GIT_TOKEN=right-token").pushRows(11)

	setting := func(key, value string) checkout {
		return c.with("GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0="+key, "GIT_CONFIG_VALUE_0="+value)
	}
	setting("credential.helper", "!f() { echo username=job; echo password=right-token; }; f").pushRows(12)
	// As GitHub Actions leaves a checkout.
	setting("http."+server.URL+"/.extraheader", "AUTHORIZATION: basic "+base64.StdEncoding.EncodeToString([]byte("x:right-token"))).pushRows(13)
	home := checkout{deployment: d, dir: t.TempDir()}
	home.write(".netrc", "machine 127.0.0.1 login job password right-token\n")
	c.with("HOME=" + home.dir).pushRows(17)
	c.git("remote", "set-url", "origin", strings.Replace(url, "://", "://job:right-token@", 1))
	c.pushRows(14)
	c.git("remote", "set-url", "origin", strings.Replace(url, "://", "://job:wrong-token@", 1))
	if out := c.commit(1, "Authentication failed", dvc("d0")); strings.Contains(out.stderr, "wrong-token") {
		t.Errorf("the password is shown: %s", out.stderr)
	}

	// The token wins over what a CI system left, and neither a helper's store nor a command line gets it.
	c.git("config", "http."+server.URL+"/.extraheader", "AUTHORIZATION: basic d3Jvbmc=")
	c.git("config", "credential.helper", "store --file "+home.dir+"/stored")
	c.with("ETL_GIT_TOKEN=right-token", "GIT_TRACE="+home.dir+"/trace").pushRows(15)
	if _, err := os.Stat(home.dir + "/stored"); err == nil || strings.Contains(home.read("trace"), "right-token") {
		t.Errorf("the token was stored, or is on a command line:\n%s", home.read("trace"))
	}
}

func TestTokenStaysWithItsHost(t *testing.T) {
	t.Parallel()
	d := deploy(t, 1)
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("another host got credentials")
		}
		w.Header().Set("WWW-Authenticate", "Basic")
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer other.Close()
	own := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		switch {
		case strings.HasPrefix(r.URL.Path, "/moved"):
			http.Redirect(w, r, other.URL+r.URL.RequestURI(), http.StatusFound)
		case password == "":
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
		default:
			http.Error(w, "refused "+password, http.StatusForbidden)
		}
	}))
	defer own.Close()
	c := d.clone().with("ETL_GIT_TOKEN=sample-token")
	c.pin("d0", 11)
	c.git("remote", "set-url", "origin", own.URL+"/moved.git")
	c.commit(1, "cannot fetch", dvc("d0"))
	c.git("remote", "set-url", "origin", own.URL+"/remote.git")
	if out := c.commit(1, "refused ***", dvc("d0")); strings.Contains(out.stderr, "sample-token") {
		t.Errorf("the token is shown: %s", out.stderr)
	}
}

func TestCommitOverSSH(t *testing.T) {
	t.Parallel()
	d, keys := deploy(t, 1), t.TempDir()
	sshd, ssh := testkit.Program(t, "sshd"), testkit.Program(t, "ssh")
	if _, err := os.Stat("/run/sshd"); err != nil && os.Getuid() == 0 {
		testkit.Missing(t, "as root, sshd needs the folder /run/sshd")
	}
	in := checkout{deployment: d, dir: keys}
	for _, name := range []string{"host", "client", "stranger"} {
		d.ok(exec.Command(testkit.Program(t, "ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", filepath.Join(keys, name)).Run())
	}
	address := testkit.FreeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	in.write("sshd_config", fmt.Sprintf("ListenAddress %s\nHostKey %s/host\nAuthorizedKeysFile %[2]s/client.pub\nPidFile none\n"+
		"StrictModes no\nUsePAM no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\nSetEnv PATH=%s\n", address, keys, filepath.Dir(testkit.Program(t, "git"))))
	listening := func(network, address string) func() bool {
		return func() bool {
			conn, err := net.Dial(network, address)
			return err == nil && conn.Close() == nil
		}
	}
	testkit.Serve(t, exec.Command(sshd, "-De", "-f", filepath.Join(keys, "sshd_config")), listening("tcp", address))

	// ssh finds its files through the user database, so this one on PATH points it at the test's.
	in.write("ssh_config", fmt.Sprintf("Host remote\nHostName 127.0.0.1\nPort %s\nHost *\nIdentityFile %s/key\nUserKnownHostsFile %[2]s/known_hosts\nGlobalKnownHostsFile /dev/null\n", port, keys))
	in.write("bin/ssh", fmt.Sprintf("#!/bin/sh\nexec %s -F %s/ssh_config \"$@\"\n", ssh, keys))
	d.ok(os.Chmod(filepath.Join(keys, "bin/ssh"), 0o777))
	me, err := user.Current()
	d.ok(err)
	c := d.clone().with("PATH="+keys+"/bin:"+os.Getenv("PATH"), "SSH_AUTH_SOCK=", "GIT_SSH_COMMAND=", "GIT_SSH=")
	c.git("remote", "set-url", "origin", "ssh://"+me.Username+"@"+address+d.bare)
	d.meanwhile(func(c checkout) { c.write("notes.txt", "to be fetched") })
	c.pin("d0", 11)
	d.staysPut(func() {
		c.commit(1, "known_hosts\nHost key verification failed", dvc("d0"))
		in.write("known_hosts", "[127.0.0.1]:"+port+" "+in.read("stranger.pub"))
		c.commit(1, "Host key verification failed", dvc("d0"))
		in.write("known_hosts", "[127.0.0.1]:"+port+" "+in.read("host.pub"))
		c.commit(1, "Permission denied", dvc("d0"))
	})
	c.with("GIT_SSH_COMMAND=ssh -i " + keys + "/client").pushRows(11)

	socket := filepath.Join(keys, "agent")
	testkit.Serve(t, exec.Command(testkit.Program(t, "ssh-agent"), "-D", "-a", socket), listening("unix", socket))
	add := exec.Command(testkit.Program(t, "ssh-add"), filepath.Join(keys, "client"))
	add.Env = []string{"SSH_AUTH_SOCK=" + socket}
	d.ok(add.Run())
	c.git("remote", "set-url", "origin", "remote:"+d.bare)
	c.with(add.Env...).pushRows(12)
}

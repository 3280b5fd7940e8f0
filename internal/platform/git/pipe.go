package git

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/transport"
)

// pipeServer is a program that speaks git's protocol on its standard streams.
type pipeServer struct {
	name    string
	command func(service string) []string
	advice  string // for when it cannot be reached
}

func (p pipeServer) String() string { return p.name }

func localServer(dir string) pipeServer {
	return pipeServer{name: dir, command: func(service string) []string {
		return []string{"git", strings.TrimPrefix(service, "git-"), dir}
	}}
}

// sshServer runs the same ssh as git would, so that the agent, keys, known
// hosts and all of ~/.ssh/config apply. go-git's client reads little of those.
func (r *Repo) sshServer(e *transport.Endpoint, isURL bool) (server, error) {
	host, dir := strings.Trim(e.Host, "[]"), e.Path
	if e.User != "" {
		host = e.User + "@" + host
	}
	if strings.HasPrefix(dir, "/~") {
		dir = dir[1:]
	}
	if strings.HasPrefix(host, "-") || strings.HasPrefix(dir, "-") {
		return nil, errors.New("its host or path looks like an option")
	}
	// Nobody is there to answer a prompt, so an unknown host is refused.
	ssh := []string{"ssh", "-o", "BatchMode=yes", "-o", "ConnectTimeout=30", "-o", "ServerAliveInterval=30"}
	if own := cmp.Or(os.Getenv("GIT_SSH_COMMAND"), r.config.get("core.sshCommand")); own != "" {
		ssh = []string{"sh", "-c", own + ` "$@"`, "ssh"}
	} else if own := os.Getenv("GIT_SSH"); own != "" {
		ssh = []string{own}
	}
	if e.Port != 0 && (isURL || e.Port != 22) {
		ssh = append(ssh, "-p", strconv.Itoa(e.Port))
	}
	return pipeServer{
		name:   host + ":" + dir,
		advice: "ssh needs the host in known_hosts, and a key that is in the agent or has no passphrase",
		command: func(service string) []string {
			return slices.Concat(ssh, []string{host, service + " '" + strings.ReplaceAll(dir, "'", `'\''`) + "'"})
		},
	}, nil
}

type pipeSession struct {
	cmd    *exec.Cmd
	in     io.WriteCloser
	out    io.Reader
	pipe   io.Closer
	stderr strings.Builder
	asked  bool
}

func (p pipeServer) open(ctx context.Context, service string) (session, *packp.AdvRefs, error) {
	words := p.command(service)
	s := &pipeSession{cmd: exec.CommandContext(ctx, words[0], words[1:]...)}
	s.cmd.Env, s.cmd.Stderr, s.cmd.WaitDelay = childEnvironment(), &s.stderr, 5*time.Second
	// In a session of its own it has no terminal to prompt on, and a kill of our
	// process group lets it release the remote's locks. It ends when our pipes close.
	s.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	s.cmd.Cancel = func() error { return syscall.Kill(-s.cmd.Process.Pid, syscall.SIGTERM) }
	in, inErr := s.cmd.StdinPipe()
	out, outErr := s.cmd.StdoutPipe()
	if err := cmp.Or(inErr, outErr, s.cmd.Start()); err != nil {
		return nil, nil, err
	}
	s.in, s.out, s.pipe = in, bufio.NewReader(out), out
	refs := packp.NewAdvRefs()
	err := refs.Decode(s.out)
	if errors.Is(err, packp.ErrEmptyInput) {
		err = errors.New(cmp.Or(p.advice, "no repository answered"))
	}
	if err != nil && !errors.Is(err, packp.ErrEmptyAdvRefs) {
		return nil, nil, s.close(err)
	}
	return s, refs, nil
}

// childEnvironment drops what would point git at our repository, as when etl runs in a hook.
func childEnvironment() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PROTOCOL"}, name)
	})
}

func (s *pipeSession) UploadPack(_ context.Context, request *packp.UploadPackRequest) (*packp.UploadPackResponse, error) {
	s.asked = true
	if err := cmp.Or(request.UploadRequest.Encode(s.in), request.UploadHaves.Encode(s.in, false), pktline.NewEncoder(s.in).EncodeString("done\n")); err != nil {
		return nil, err
	}
	response := packp.NewUploadPackResponse(request)
	return response, response.Decode(io.NopCloser(s.out))
}

func (s *pipeSession) ReceivePack(_ context.Context, request *packp.ReferenceUpdateRequest) (*packp.ReportStatus, error) {
	s.asked = true
	if err := cmp.Or(request.Encode(s.in), s.in.Close()); err != nil {
		return nil, err
	}
	report, answer := packp.NewReportStatus(), demultiplex(request.Capabilities, s.out, request.Progress)
	if err := report.Decode(answer); err != nil {
		return nil, err
	}
	_, _ = io.Copy(io.Discard, answer) // the server's hooks may still be talking
	return report, report.Error()
}

func (s *pipeSession) close(err error) error {
	if !s.asked {
		_, _ = s.in.Write(pktline.FlushPkt) // goodbye, if it still listens
	}
	s.in.Close()
	s.pipe.Close()
	_ = s.cmd.Wait() // the protocol has said how it went
	if said := strings.TrimSpace(s.stderr.String()); err != nil && said != "" {
		return fmt.Errorf("%w\n  %s", err, strings.ReplaceAll(said, "\n", "\n  "))
	}
	return err
}

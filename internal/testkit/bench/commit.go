package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"time"

	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/testkit"
)

// commitAndPush times one new pin, from the edited descriptor to the remote, in a large repository.
func commitAndPush(b *bench) {
	const files, commits, owned = 15_000, 10_000, "snapshots/demo/latest/owned.csv.dvc"
	b.env = append(testkit.GitEnv(), "ETL_STORE="+b.path("store"))
	random := rand.New(rand.NewPCG(b.seed, 0))
	descriptor := func(data string) string {
		blob := store.Sum([]byte(data))
		return fmt.Sprintf("meta:\n  origin: {producer: Test, title: Sample}\nouts:\n  - md5: %q\n    size: %d\n", blob.MD5, blob.Size)
	}
	// As in owid/etl: half are descriptors, and most of those share one folder.
	name := func(i int) string {
		switch {
		case i < 6000:
			return fmt.Sprintf("snapshots/backport/latest/d%d.csv.dvc", i)
		case i < 8000:
			return fmt.Sprintf("snapshots/n%d/%d/d%d.csv.dvc", i%200, 2020+i%7, i)
		}
		return fmt.Sprintf("steps/garden/n%d/%d/d%d.sql", i%200, 2020+i%7, i)
	}
	var history bytes.Buffer
	change := func(path, text string) {
		fmt.Fprintf(&history, "M 644 inline %s\ndata %d\n%s\n", path, len(text), text)
	}
	for n := range commits {
		fmt.Fprintf(&history, "commit refs/heads/main\ncommitter test <test@localhost> %d +0000\ndata 4\nEdit\n", 1_600_000_000+600*n)
		if n == 0 {
			change("etl.yml", "")
			change(".gitignore", ".etl/\n")
			change(owned, descriptor(""))
			for i := range files {
				change(name(i), descriptor(name(i)))
			}
		}
		for range 8 {
			change(name(6000+random.IntN(files-6000)), descriptor(fmt.Sprint(random.Uint64())))
		}
	}
	b.once("git", "init", "-q", "--bare", "-b", "main", "remote.git")
	load := exec.Command("git", "-C", b.path("remote.git"), "fast-import", "--quiet")
	load.Stdin, load.Stderr = &history, os.Stderr
	must(load.Run())
	b.once("git", "clone", "-q", "remote.git", "job")
	b.once("git", "clone", "-q", "remote.git", "peer")
	git := func(dir, script string) timing { return b.once("sh", "-ec", "cd "+dir+"; "+script) }

	pin := func(dir string) {
		data := fmt.Sprintln("value\n", random.Uint64())
		b.write(dir+"/.etl/store/"+store.Sum([]byte(data)).Key(), data)
		b.write(dir+"/"+owned, descriptor(data))
	}
	timed := func(prepare func()) timing {
		return b.median(func() timing {
			prepare()
			pin("job")
			return b.once(b.etl, "-C", "job", "commit", "-m", "Update", owned).saying("Pushed")
		})
	}
	peer := b.median(func() timing {
		pin("peer")
		return git("peer", "git fetch -q; git commit -qm Update "+owned+"; git push -q")
	})
	git("job", "git pull -q")
	report := func(work string, got timing) {
		b.report(row{work: work, got: got, peer: "git fetch, commit and push", peerGot: peer, limit: time.Second, megabytes: 150})
	}
	report("`etl commit`, 15,000 files and 10,000 commits", timed(func() {}))
	report("The same, after another push", timed(func() {
		git("peer", "git pull -q; echo 1 >> "+name(9000)+"; git commit -qam Edit; git push -q")
	}))
	report("The same, from a checkout 1,000 commits behind", timed(func() { git("job", "git reset -q --hard origin/main~1000") }))
}

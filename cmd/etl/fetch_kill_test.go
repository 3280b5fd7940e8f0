package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/etl/etl/internal/testkit"
	"github.com/etl/etl/internal/testkit/providertest"
)

// killAfter runs cmd, and kills it a while after begun is ready, unless it has ended by then.
func killAfter(t *testing.T, cmd *exec.Cmd, begun func() bool, delay time.Duration) (stdout string, killed bool) {
	t.Helper()
	var out, messages bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &messages
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	var ended atomic.Bool
	go func() {
		for !ended.Load() && !begun() {
			time.Sleep(100 * time.Microsecond)
		}
		time.Sleep(delay)
		_ = cmd.Process.Kill() // it may be over
	}()
	code := exitCode(cmd.Wait())
	if ended.Store(true); code > 0 {
		t.Fatalf("%s: exit code %d\n%s", cmd, code, &messages)
	}
	return out.String(), code < 0
}

func atOnce() bool { return true }

func TestFetchSurvivesKills(t *testing.T) {
	t.Parallel()
	a := newAgency(t)
	var versions []providertest.Flow
	for n := 1; n <= 3; n++ {
		flow := providertest.Example("jobs")
		flow.Rows, flow.Updated = nil, fmt.Sprintf("2026-02-0%dT11:00:00+0100", n)
		if n == 3 {
			flow.Attributes = append(flow.Attributes, providertest.Component{ID: "UNIT"})
		}
		for i := range 3001 { // several writes' worth
			row := []string{"F", fmt.Sprint("G", i/100), fmt.Sprint(1900 + i%100), fmt.Sprint(n * i), strings.Repeat("a long\nnote ", 20), "t"}
			flow.Rows = append(flow.Rows, row[:4+len(flow.Attributes)])
		}
		flow.Data = flow.CSV("")
		versions = append(versions, flow)
	}
	var whole []string
	took := time.Hour
	for _, flow := range versions {
		a.Put(flow)
		start := time.Now()
		a.run(0, a.fetchCommand("ESTAT", "calm"))
		took, whole = min(took, time.Since(start)), append(whole, a.read("calm/dataset.csv"))
	}

	random := rand.New(rand.NewPCG(5, 200))
	size := func() int64 {
		info, err := os.Stat(filepath.Join(a.dir, "out/dataset.csv"))
		if err != nil {
			return 0
		}
		return info.Size()
	}
	kills, midWrite, wanted := 0, 0, testkit.Rounds(50, 200)
	for kills < wanted {
		if err := os.RemoveAll(filepath.Join(a.dir, "out")); err != nil {
			t.Fatal(err)
		}
		for v, flow := range versions {
			a.Put(flow)
			reported := false
			for range 1 + random.IntN(6) {
				// Half the kills are aimed at the short time in which the folder changes.
				before, begun, delay := size(), atOnce, time.Duration(random.Int64N(int64(took)))
				if random.IntN(2) == 0 {
					begun, delay = func() bool { return size() != before }, delay/8
				}
				stdout, killed := killAfter(t, a.fetchCommand("ESTAT", "out"), begun, delay)
				if reported = reported || saysAppended(stdout); !killed {
					break
				}
				if kills++; size() != before {
					midWrite++
				}
			}
			reported = saysAppended(a.run(0, a.fetchCommand("ESTAT", "out")).stdout) || reported
			listed := strings.Count(a.read("out/metadata.json"), "rows_appended")
			if a.read("out/dataset.csv") != whole[v] || !reported || listed != v+1 {
				t.Fatalf("after %d kills, version %d: %d bytes for %d, reported=%t, %d versions listed", kills, v+1, size(), len(whole[v]), reported, listed)
			}
		}
		if strays, _ := filepath.Glob(filepath.Join(a.dir, "out", "*")); len(strays) != 5 {
			t.Fatalf("the folder holds %q", strays)
		}
	}
	if t.Logf("%d kills, %d after dataset.csv had changed", kills, midWrite); midWrite == 0 {
		t.Error("no kill came during a write")
	}
}

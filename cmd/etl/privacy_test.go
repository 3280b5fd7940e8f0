package main

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/etl/etl/internal/testkit"
)

// filesHolding lists the files under these paths that hold a text. A path need not exist.
func filesHolding(text string, paths ...string) (found []string) {
	for _, root := range paths {
		_ = filepath.WalkDir(root, func(name string, _ fs.DirEntry, _ error) error {
			if content, _ := os.ReadFile(name); bytes.Contains(content, []byte(text)) {
				found = append(found, name)
			}
			return nil
		})
	}
	return found
}

// TestPrivacy's stories have "holds TEXT FOLDER..." and "lacks TEXT FOLDER...".
func TestPrivacy(t *testing.T) {
	expect := func(wanted bool) func(*testscript.TestScript, bool, []string) {
		return func(ts *testscript.TestScript, _ bool, args []string) {
			for _, folder := range args[1:] {
				if found := filesHolding(args[0], ts.MkAbs(folder)); (len(found) > 0) != wanted {
					ts.Fatalf("the files of %s that hold %s: %q", folder, args[0], found)
				}
			}
		}
	}
	stories(t, "privacy", testscript.Params{Cmds: map[string]func(*testscript.TestScript, bool, []string){
		"holds": expect(true), "lacks": expect(false),
	}})
}

func TestAStaleCheckoutSharesNothingThatHasBecomePrivate(t *testing.T) {
	t.Parallel()
	for _, change := range []string{"descriptor", "DAG", "remote gone"} {
		t.Run(change, func(t *testing.T) {
			o := newOffice(t)
			etl(t, o.dir, "snapshot")
			o.commit()
			testkit.Git(t, o.dir, "push", "-q")
			o.colleagueRestricts(0, change == "descriptor")
			want := "someone made it private"
			if change == "remote gone" {
				testkit.Git(t, o.dir, "remote", "set-url", "origin", filepath.Join(o.root, "nowhere"))
				want = "the main branch may have made it private"
			}
			o.produce(0, "SECRET")
			for _, args := range []string{"snapshot s0", "snapshot s0 --no-upload", "run --refresh --grapher --export"} {
				if out := o.call(strings.Fields(args)...); out.code != 1 || !strings.Contains(out.stderr, want) {
					t.Errorf("%s: %+v", args, out)
				}
			}
			etl(t, o.dir, "run")
			o.checkPublicPlaces()

			// Without a cache or a shared warehouse to fill, a pull that cannot ask the remote keeps its bytes here.
			if change == "remote gone" {
				cmd := command(o.dir, "snapshot", "s0")
				cmd.Env = append(cmd.Env, "ETL_CACHE_READ_ONLY=true", "ETL_WAREHOUSE="+filepath.Join(o.root, "shared.duckdb"))
				if out := call(cmd); out.code != 1 || !strings.Contains(out.stderr, "set ETL_WAREHOUSE=data/warehouse.duckdb") {
					t.Errorf("%+v", out)
				}
				cmd = command(o.dir, "snapshot", "s0")
				cmd.Env = append(cmd.Env, "ETL_CACHE_READ_ONLY=true", "ETL_WAREHOUSE=data/warehouse.duckdb")
				if out := call(cmd); out.code != 0 || !strings.Contains(out.stderr, "not uploaded") {
					t.Errorf("%+v", out)
				}
				o.checkPublicPlaces()
			}
		})
	}
}

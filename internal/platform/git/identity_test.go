package git

import "testing"

func TestEverySpellingOfARemoteHasOneIdentity(t *testing.T) {
	for want, addresses := range map[string][]string{
		"forge.test/team/data": {
			"https://forge.test/team/data", "https://me:secret@Forge.test:8443/team/data.git/", "git@forge.test:team/data.git",
			"ssh://git@forge.test:22/team/data.git", "https://me:100%@forge.test/team/data.git",
		},
		"/nowhere/data": {"/nowhere/data.git", "file:///nowhere/data.git", "../data.git", "/nowhere/data/.git"},
	} {
		for _, address := range addresses {
			if got := identity("/nowhere/checkout", address); got != want {
				t.Errorf("%s is %s, want %s", address, got, want)
			}
		}
	}
}

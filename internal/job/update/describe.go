package update

import (
	"fmt"
	"strings"

	"github.com/etl/etl/internal/platform/process"
)

// commitMessage keeps providers' text in the details from skipping a build with
// [skip ci], or from mentioning a user or closing an issue on the git host.
func commitMessage(subject, details string) string {
	details = strings.NewReplacer("[", "(", "]", ")", "@", "＠", "#", "＃").Replace(unlinked(details))
	return strings.TrimSpace(strings.TrimSpace(subject) + "\n\n" + details)
}

// unlinked breaks web addresses with a space of no width, since a git host closes the issue whose address follows "fixes".
func unlinked(text string) string {
	return strings.NewReplacer("https://", "https:/\u200b/", "http://", "http:/\u200b/").Replace(text)
}

// describe writes the request for a held release. changes is the markdown of its findings and diff.
func (r *review) describe(why verdict, changes string) page {
	p := page{title: "Review the new release of " + r.job.Name}
	if why == broken {
		p.title = "The new release of " + r.job.Name + " does not build"
		// The error stays in the job's log, since it may quote any of the data.
		changes = "### Findings\n\nThe new data does not build; `etl run` on this branch shows why.\n\n```\n" + r.howToMend() + "\n```"
	}
	// A squash can make a commit message of this text, where [skip ci] would count.
	changes = strings.NewReplacer(`\[`, "(", `\]`, ")").Replace(unlinked(changes))
	p.body = strings.TrimSpace(changes) + "\n\n---\n\n" +
		"**Merge** to release this data. **Close** to reject it until the provider sends another release.\n" +
		"etl keeps this request up to date, and closes it if the provider mends the data."
	return p
}

func (r *review) howToDecide() string {
	merge := "merge " + r.branch.Name + " with --no-ff"
	if r.branch.hasWork || r.job.Descriptors[0].Autoupdate.Name != r.job.Name {
		return "To release it, " + merge + "."
	}
	accept := "etl autoupdate --accept " + process.ShellWord(r.job.Name)
	return fmt.Sprintf("To release it, run '%s' or %s; --reject turns it down.", accept, merge)
}

func (r *review) howToMend() string {
	return fmt.Sprintf("Only %[1]s/%[2]s has the new data, so before any other advice here, run:\n"+
		"  git fetch %[1]s %[3]s && git switch --detach FETCH_HEAD\n"+
		"Mend the step, read 'etl diff', commit, run 'git push %[1]s HEAD:%[3]s', and merge that branch with --no-ff.",
		r.remote.Name, r.branch.Name, process.ShellWord(r.branch.Name))
}

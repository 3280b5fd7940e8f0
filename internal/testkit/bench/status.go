package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/testkit"
)

// statusSuite times etl status in a fresh clone, for 200 jobs whose runs are on record in MinIO.
func statusSuite(b *bench) {
	const jobs = 200
	servers := &host{b: b}
	defer servers.close()
	b.env = append(testkit.StartMinIO(servers, "team").Env, testkit.GitEnv()...)
	defer b.writeJobs(jobs, "s3://team/snapshots").Close()

	b.report(row{work: "`etl autoupdate` of 200 unchanged jobs, their first runs on record in MinIO",
		got: b.once(b.etl, "-C", "jobs", "autoupdate").saying("job199: unchanged")})
	b.report(row{work: "`etl status` of those 200 jobs, in a fresh clone",
		got: b.measure(nil, b.etl, "-C", "clone", "status", "--json").saying(`"state": "ok"`), limit: time.Second})
}

// writeJobs makes the checkouts jobs and clone, whose update jobs have nothing new to pull, and returns their producer.
func (b *bench) writeJobs(jobs int, storeAddress string) *httptest.Server {
	today := time.Now().UTC()
	data := fmt.Sprintf("date,value\n%s,1\n%s,2\n", today.AddDate(0, 0, -1).Format(time.DateOnly), today.Format(time.DateOnly))
	producer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, data) }))

	pin := store.Sum([]byte(data))
	dag := "steps:\n"
	for i := range jobs {
		name := fmt.Sprintf("n%d/latest/feed", i)
		b.write("jobs/snapshots/"+name+".csv.dvc", fmt.Sprintf("meta:\n  origin: {producer: Bench}\nsource: {url: %s}\n"+
			"autoupdate: {name: job%d}\nouts:\n  - md5: %q\n    size: %d\n", producer.URL, i, pin.MD5, pin.Size))
		b.write("jobs/steps/garden/"+name+".sql", "FROM snapshot.feed")
		b.write("jobs/steps/garden/"+name+".meta.yml", "dataset: {update_period_days: 7}\n")
		dag += fmt.Sprintf("  data://garden/%s:\n    - snapshot://%[1]s.csv\n", name)
	}
	b.write("jobs/dag/main.yml", dag)
	b.write("jobs/etl.yml", "store: "+storeAddress+"\n")
	b.once("sh", "-ec", `git init -q --bare -b main remote.git; cd jobs; git init -q -b main; git add -A; git commit -qm Start
		git remote add origin ../remote.git; git push -qu origin main; git clone -q ../remote.git ../clone`)
	return producer
}

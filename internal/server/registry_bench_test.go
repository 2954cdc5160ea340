package server_test

import (
	"strings"
	"testing"
	"time"

	"github.com/looptick/looptick/internal/testing/forge"
)

// BenchmarkIdleRepositories runs a server over 1,000 repositories that each have
// the workflow and a scheduled loop, for as many rounds as its first hour has.
// Only the pauses between rounds are shortened.
func BenchmarkIdleRepositories(b *testing.B) {
	const repositories, roundsInAnHour, quota = 1000, 6, 5000
	for b.Loop() {
		f := forge.New(b)
		app := f.CreateApp("looptick")
		in := app.Install("acme", f.CreateRepos("acme", repositories, project)...)
		began := time.Now()
		r := serve(b, f, app, "LOOPTICK_RECONCILE=5s")
		b.ReportMetric(time.Since(began).Seconds(), "s/first-round")
		for strings.Count(r.Log(), `"msg":"reconciled"`) < roundsInAnHour {
			time.Sleep(100 * time.Millisecond)
		}
		if r.Metric("looptick_repositories") != repositories || strings.Contains(r.Log(), "ERROR") {
			b.Fatal(r.Log())
		}
		b.ReportMetric(100*float64(in.Calls())/quota, "%quota/hour")
		b.ReportMetric(r.PeakMemory()/1e6, "peak-MB")
	}
}

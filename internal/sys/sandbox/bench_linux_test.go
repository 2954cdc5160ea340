package sandbox

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/looptick/looptick/internal/sys/gateway"
	"github.com/looptick/looptick/internal/testing/farnet"
)

// BenchmarkFence runs real work with the fence and without, in turns, and gives the ratio of the medians.
func BenchmarkFence(b *testing.B) {
	if os.Getenv(farnet.Variable) == "" {
		farnet.Rerun(b, "-test.run=^$", "-test.bench=Fence", "-test.benchtime="+flag.Lookup("test.benchtime").Value.String())
		b.Skip("the figures are above")
	}
	var packages []string
	for i := range 200 {
		packages = append(packages, fmt.Sprint("package", i))
	}
	for name, script := range map[string]string{
		"build":   "go build encoding/json",
		"install": "npm install --prefix . --no-audit --no-update-notifier --registry http://allowed.test:8080/npm/ " + strings.Join(packages, " "),
	} {
		b.Run(name, func(b *testing.B) {
			var took [2][]time.Duration
			for b.Loop() {
				for i, o := range []Options{{}, {NoFence: true}} {
					took[i] = append(took[i], timeOf(b, o, script))
				}
			}
			median := func(all []time.Duration) float64 { return slices.Sorted(slices.Values(all))[len(all)/2].Seconds() }
			b.ReportMetric(median(took[1]), "s-unfenced")
			b.ReportMetric(median(took[0])/median(took[1]), "ratio")
		})
	}
}

// timeOf includes the probe, and the search for toolchains.
func timeOf(b *testing.B, o Options, script string) time.Duration {
	b.Helper()
	start := time.Now()
	s, err := Open(o)
	check(b, err)
	defer func() { check(b, s.Close()) }()
	box, err := s.Box("check")
	check(b, err)
	box.Allow(Policy{Network: gateway.Policy{Hosts: []string{"allowed.test"}}})
	var out strings.Builder
	if exit, err := box.Run(b.Context(), Command{Args: Shell(script), Stdout: &out, Stderr: &out}); exit.Code != 0 || err != nil {
		b.Fatal(err, out.String())
	}
	return time.Since(start)
}

package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// BenchmarkRace sets a race of four children beside one ordinary run. Each agent sleeps for 5 s.
func BenchmarkRace(b *testing.B) {
	const definition = "goal: Fix it.\nagent: {run: sleep 5; echo 42 >answer}\nverify: grep -q 42 answer\n"
	dir := b.TempDir()
	loops := filepath.Join(dir, ".github", "loops")
	if err := os.MkdirAll(loops, 0o755); err != nil {
		b.Fatal(err)
	}
	for name, more := range map[string]string{"one": "", "race": "supervise: {mode: race, width: 4}\n"} {
		if err := os.WriteFile(filepath.Join(loops, name+".yml"), []byte(definition+more), 0o644); err != nil {
			b.Fatal(err)
		}
	}
	timed := func(script string) time.Duration {
		cmd, began := exec.Command("sh", "-ec", script), time.Now()
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			b.Fatal(fmt.Errorf("%s: %w\n%s", script, err, out))
		}
		return time.Since(began)
	}
	timed("git init -q; git add -A; git -c user.name=t -c user.email=t@example.com commit -qm start")
	var one, race time.Duration
	for b.Loop() {
		one += timed("looptick run one")
		race += timed("looptick run race")
	}
	b.ReportMetric(float64(race)/float64(one), "race/one")
}

package server

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	gh "github.com/google/go-github/v66/github"

	"github.com/looptick/looptick/internal/testing/forge"
	"github.com/looptick/looptick/internal/testing/replica"
)

// BenchmarkIdleDeliveries sends webhooks that need no work over loopback, by turns
// to the server and to a handler that only verifies and parses them with go-github.
// The senders share the machine with both.
func BenchmarkIdleDeliveries(b *testing.B) {
	const senders, each = 16, 200
	s, app := onForge(b)
	deliveries, calls := chatter(b), app.Requests()
	bare := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		payload, err := gh.ValidatePayload(r, []byte(app.Secret))
		if err == nil {
			_, err = gh.ParseWebHook(gh.WebHookType(r), payload)
		}
		if err != nil {
			w.WriteHeader(http.StatusBadRequest)
		}
	}))
	defer bare.Close()
	ours := httptest.NewServer(s.Handler())
	defer ours.Close()

	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: senders}}
	signatures := make([]string, len(deliveries))
	for i, d := range deliveries {
		signatures[i] = replica.Sign(app.Secret, d.Payload)
	}
	var took [2]time.Duration
	var waits [2][]time.Duration
	for b.Loop() {
		for side, url := range []string{bare.URL, ours.URL} {
			first, began := len(waits[side]), time.Now()
			waits[side] = append(waits[side], make([]time.Duration, senders*each)...)
			var sending sync.WaitGroup
			for sender := range senders {
				sending.Go(func() {
					for n := first + sender*each; n < first+(sender+1)*each; n++ {
						i := n % len(deliveries)
						waits[side][n] = post(b, client, url, fmt.Sprint("guid-", n), deliveries[i], signatures[i])
					}
				})
			}
			sending.Wait()
			took[side] += time.Since(began)
		}
	}
	if app.Requests() != calls {
		b.Errorf("the server made %d calls to GitHub", app.Requests()-calls)
	}
	slices.Sort(waits[1])
	b.ReportMetric(float64(len(waits[0]))/took[0].Seconds(), "bare/s")
	b.ReportMetric(float64(len(waits[1]))/took[1].Seconds(), "ours/s")
	b.ReportMetric(100*took[0].Seconds()/took[1].Seconds(), "%of-bare")
	b.ReportMetric(waits[1][len(waits[1])*99/100].Seconds()*1000, "p99-ms")
}

// chatter returns the webhooks of an issue, a pull request and a comment.
func chatter(b *testing.B) []forge.Delivery {
	f := forge.New(b)
	repo, app := f.CreateRepo("acme/app", forge.Files{"README.md": "An app.\n"}), f.CreateApp("listener")
	repo.Commit("acme", "fix", forge.Files{"fix.txt": "A fix.\n"})
	app.Install("acme", repo)
	repo.OpenIssue(forge.Issue{Author: "acme", Title: "It is broken"})
	repo.Comment(repo.OpenPull(forge.Pull{Author: "acme", Head: "fix"}), "acme", "Looks good to me.")
	app.Flush()
	deliveries := app.Deliveries()[1:]
	for _, d := range deliveries {
		b.Logf("%s: %d bytes", d.Event, len(d.Payload))
	}
	return deliveries
}

func post(b *testing.B, client *http.Client, url, guid string, d forge.Delivery, signature string) time.Duration {
	req := must(http.NewRequest(http.MethodPost, url+"/webhook", bytes.NewReader(d.Payload)))
	req.Header = http.Header{
		"Content-Type": {"application/json"}, "X-Github-Event": {d.Event}, "X-Github-Delivery": {guid}, "X-Hub-Signature-256": {signature},
	}
	began := time.Now()
	resp, err := client.Do(req)
	if err != nil {
		b.Error(err)
		return 0
	}
	defer func() { _ = resp.Body.Close() }()
	if text, _ := io.ReadAll(resp.Body); resp.StatusCode != http.StatusOK {
		b.Errorf("%s got %d %s", d.Event, resp.StatusCode, text)
	}
	return time.Since(began)
}

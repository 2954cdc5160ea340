package server

import (
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// metrics name no repository, since /metrics is open to whoever can send a webhook.
type metrics struct {
	registry     *prometheus.Registry
	deliveries   *prometheus.CounterVec
	redeliveries prometheus.Counter
	visits       *prometheus.HistogramVec
	requests     *prometheus.CounterVec
	reconciled   prometheus.Gauge
}

func newMetrics(s *Server) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	auto := promauto.With(prometheus.WrapRegistererWithPrefix("looptick_", registry))
	auto.NewGaugeFunc(prometheus.GaugeOpts{Name: "queue_length", Help: "Visits that wait or are under way."}, func() float64 {
		return float64(s.queue.length())
	})
	auto.NewGaugeFunc(prometheus.GaugeOpts{Name: "repositories", Help: "Repositories on which the App is installed."}, func() float64 {
		repos, _ := s.registry.totals()
		return float64(repos)
	})
	auto.NewGaugeFunc(prometheus.GaugeOpts{Name: "installations_limited", Help: "Installations whose rate limit is spent."}, func() (limited float64) {
		_, installations := s.registry.totals()
		for _, in := range installations {
			if time.Now().Before(in.LimitedUntil()) {
				limited++
			}
		}
		return limited
	})
	return &metrics{
		registry:     registry,
		deliveries:   auto.NewCounterVec(prometheus.CounterOpts{Name: "deliveries_total", Help: "Webhooks, by what became of them."}, []string{"outcome"}),
		redeliveries: auto.NewCounter(prometheus.CounterOpts{Name: "redeliveries_total", Help: "Failed deliveries that were asked for again."}),
		visits: auto.NewHistogramVec(prometheus.HistogramOpts{
			Name: "visit_seconds", Help: "Visits to repositories.", Buckets: prometheus.ExponentialBuckets(0.125, 2, 12),
		}, []string{"cause", "ok"}),
		requests:   auto.NewCounterVec(prometheus.CounterOpts{Name: "github_requests_total", Help: "REST calls to GitHub."}, []string{"code"}),
		reconciled: auto.NewGauge(prometheus.GaugeOpts{Name: "reconciled_timestamp_seconds", Help: "When a reconciliation last succeeded."}),
	}
}

func (m *metrics) handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4})
}

func (m *metrics) counting(wire http.RoundTripper) http.RoundTripper {
	return promhttp.InstrumentRoundTripperCounter(m.requests, wire)
}

func (m *metrics) visited(by cause, err error, took time.Duration) {
	m.visits.WithLabelValues(string(by), strconv.FormatBool(err == nil)).Observe(took.Seconds())
}

package mcp_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/looptick/looptick/internal/core/spec/foreign"
	"github.com/looptick/looptick/internal/mcp/journal"
	"github.com/looptick/looptick/internal/testing/program"
)

func quantile(times []time.Duration, q float64) float64 {
	return float64(slices.Sorted(slices.Values(times))[int(q*float64(len(times)-1))]) / float64(time.Millisecond)
}

// BenchmarkInitialize takes the time from starting the program to its answer.
func BenchmarkInitialize(b *testing.B) {
	d := newDesk(b)
	var times []time.Duration
	for b.Loop() {
		server := d.command(program.Path(), "mcp")
		in, err := server.StdinPipe()
		d.must(err)
		out, err := server.StdoutPipe()
		d.must(err)
		began := time.Now()
		d.must(server.Start())
		_, err = io.WriteString(in, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{}}}`+"\n")
		d.must(err)
		answer, _ := bufio.NewReader(out).ReadString('\n')
		times = append(times, time.Since(began))
		d.holds(answer, "serverInfo")
		d.must(in.Close())
		d.must(server.Wait())
	}
	b.ReportMetric(quantile(times, 0.5), "median-ms")
	b.ReportMetric(quantile(times, 0.95), "p95-ms")
}

// asBareServer, as its first argument, makes the test program a bareServer.
const asBareServer = "bare-server"

// bareServer has a tool that appends its arguments to a file, flushes, and gives a fixed answer, if any.
func bareServer(path, answer string) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		log.Fatal(err)
	}
	server := sdk.NewServer(&sdk.Implementation{Name: "bare"}, &sdk.ServerOptions{SupportedProtocolVersions: []string{"2025-11-25"}})
	server.AddTool(&sdk.Tool{Name: "loop.observe", InputSchema: json.RawMessage(`{"type":"object"}`)},
		func(_ context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			if _, err := file.Write(append(req.Params.Arguments, '\n')); err != nil {
				return nil, err
			}
			if answer == "" {
				return &sdk.CallToolResult{}, file.Sync()
			}
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: answer}}, StructuredContent: json.RawMessage(answer)}, file.Sync()
		})
	_ = server.Run(context.Background(), &sdk.StdioTransport{})
}

// BenchmarkObserve calls looptick and bare servers in turn, so that all meet the same disk and load.
func BenchmarkObserve(b *testing.B) {
	action, observation := `{"tool":"edit","file":"parser.go"}`, `{"cost_usd":0.01,"output":"`+strings.Repeat(`ok  example.com/app 0.1s\n`, 10)+`"}`
	for _, events := range []int{100, 100_000} {
		b.Run(fmt.Sprint("events=", events), func(b *testing.B) {
			d := newDesk(b)
			config, err := foreign.ParseStartConfig([]byte("{" + plain + "}"))
			d.must(err)
			past, err := journal.Folder(d.storage).Create("long", time.Now(), journal.Opened{Config: config, Root: d.dir})
			d.must(err)
			for range events / 100 {
				d.must(past.Append(time.Now(), slices.Repeat([]journal.Fact{journal.Acted{Object: journal.Object(action)}, journal.Observed{Object: journal.Object(observation)}}, 50)...))
			}
			past.Close()
			self, err := os.Executable()
			d.must(err)
			ours := d.serve(nil)
			ours.on("long", "recover").has(fmt.Sprintf(`"iter_count":%d`, events/2))
			hosts := []host{ours}
			for i, answer := range []string{ours.on("long", "poll").json, ""} {
				hosts = append(hosts, d.connect(nil, d.command(self, asBareServer, filepath.Join(d.storage, fmt.Sprint("bare", i)), answer)))
			}

			args := json.RawMessage(`{"loop_id":"long","action":` + action + `,"observation":` + observation + `}`)
			var times [3][]time.Duration
			for b.Loop() {
				for i, h := range hosts {
					began := time.Now()
					if r, err := h.CallTool(b.Context(), &sdk.CallToolParams{Name: "loop.observe", Arguments: args}); err != nil || r.IsError {
						b.Fatal(r, err)
					}
					times[i] = append(times[i], time.Since(began))
				}
			}
			median := quantile(times[0], 0.5)
			b.ReportMetric(median, "median-ms")
			b.ReportMetric(median/quantile(times[1], 0.5), "x-bare")
			b.ReportMetric(median/quantile(times[2], 0.5), "x-bare-with-no-answer")
		})
	}
}

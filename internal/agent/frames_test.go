package agent

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/looptick/looptick/internal/testing/model"
)

func TestBedrocksStreamIsMetered(t *testing.T) {
	server := model.New(t, model.Say("Done.").WithUsage(model.Usage{Input: 700, Output: 31}))
	resp, err := http.Post(server.URL+"/model/m/invoke-with-response-stream", "application/json", strings.NewReader("{}"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = resp.Body.Close() }()
	var m meter
	_, err = io.Copy(&m, iotest.OneByteReader(resp.Body))
	if used := m.used(); err != nil || used.In != 700 || used.Out != 31 {
		t.Errorf("got %+v, %v", used, err)
	}
}

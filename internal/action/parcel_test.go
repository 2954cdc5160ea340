package action

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/looptick/looptick/internal/engine"
)

func TestAnArtifactPastTheLimitIsNotRead(t *testing.T) {
	workspace := t.TempDir()
	t.Setenv("GITHUB_WORKSPACE", workspace)
	t.Setenv("LOOPTICK_EXECUTE_DIGEST", "any")
	file := filepath.Join(workspace, "from-execute", "execute.json")
	if err := errors.Join(os.Mkdir(filepath.Dir(file), 0o755), os.WriteFile(file, nil, 0o644), os.Truncate(file, maxArtifact+1)); err != nil {
		t.Fatal(err)
	}
	if _, err := artifactOf[engine.ExecuteArtifact](execute)(); err == nil || !strings.Contains(err.Error(), "over the limit of 128 MB") {
		t.Errorf("got %v", err)
	}
}

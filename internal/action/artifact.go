package action

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/looptick/looptick/internal/engine"
)

// A stageArtifact is the file that a stage leaves in the workspace as STAGE.json, and
// that split.yml brings to later jobs as from-STAGE/STAGE.json.
type stageArtifact interface {
	engine.ExecuteArtifact | engine.VerifyArtifact | checkArtifact
}

// maxArtifact holds the largest change that the guard allows, and the pictures, in base64.
const maxArtifact = 128 << 20

func digestOf(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// send writes a stage's artifact, and returns its digest.
func send[P stageArtifact](from stage, made P) (string, error) {
	data, err := json.Marshal(made)
	if err != nil {
		return "", err
	}
	return digestOf(data), os.WriteFile(filepath.Join(os.Getenv("GITHUB_WORKSPACE"), string(from)+".json"), data, 0o644)
}

// artifactOf returns a reader of a stage's artifact. Any job can upload an artifact of any name, so only the file with
// the digest in that job's output counts.
func artifactOf[P stageArtifact](from stage) func() (P, error) {
	return func() (got P, err error) {
		digest := os.Getenv("LOOPTICK_" + strings.ToUpper(string(from)) + "_DIGEST")
		if digest == "" {
			return got, errors.New("it failed, was cancelled or ran out of time; see its log")
		}
		f, err := os.Open(filepath.Join(os.Getenv("GITHUB_WORKSPACE"), "from-"+string(from), string(from)+".json"))
		if err != nil {
			return got, errors.New("its artifact did not arrive")
		}
		defer func() { _ = f.Close() }()
		if info, err := f.Stat(); err == nil && info.Size() > maxArtifact {
			return got, fmt.Errorf("its artifact is over the limit of %d MB", maxArtifact>>20)
		}
		data, err := io.ReadAll(io.LimitReader(f, maxArtifact))
		switch {
		case err != nil:
			return got, err
		case digestOf(data) != digest:
			return got, errors.New("its artifact is not the one that it made")
		}
		d := json.NewDecoder(bytes.NewReader(data))
		d.DisallowUnknownFields()
		if err := d.Decode(&got); err != nil {
			return got, fmt.Errorf("its artifact cannot be read (%w)", err)
		}
		return got, nil
	}
}

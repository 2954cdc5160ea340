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
)

// A parcel is the file that a stage leaves in the workspace as STAGE.json, and
// that split.yml brings to later jobs as from-STAGE/STAGE.json.

// maxParcel holds the largest change that the guard allows, and the pictures, in base64.
const maxParcel = 128 << 20

func digestOf(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// send writes a stage's parcel, and returns its digest.
func send(from stage, parcel any) (string, error) {
	data, err := json.Marshal(parcel)
	if err != nil {
		return "", err
	}
	return digestOf(data), os.WriteFile(filepath.Join(os.Getenv("GITHUB_WORKSPACE"), string(from)+".json"), data, 0o644)
}

// parcelOf returns a reader of a stage's parcel. Any job can upload an artifact
// of any name, so only the file with the digest in that job's output counts.
func parcelOf[P any](from stage) func() (P, error) {
	return func() (parcel P, err error) {
		digest := os.Getenv("LOOPTICK_" + strings.ToUpper(string(from)) + "_DIGEST")
		if digest == "" {
			return parcel, errors.New("it failed, was cancelled or ran out of time; see its log")
		}
		f, err := os.Open(filepath.Join(os.Getenv("GITHUB_WORKSPACE"), "from-"+string(from), string(from)+".json"))
		if err != nil {
			return parcel, errors.New("its artifact did not arrive")
		}
		defer func() { _ = f.Close() }()
		data, err := io.ReadAll(io.LimitReader(f, maxParcel+1))
		switch {
		case err != nil:
			return parcel, err
		case len(data) > maxParcel:
			return parcel, fmt.Errorf("its artifact is over %d MB", maxParcel>>20)
		case digestOf(data) != digest:
			return parcel, errors.New("its artifact is not the one that it made")
		}
		d := json.NewDecoder(bytes.NewReader(data))
		d.DisallowUnknownFields()
		if err := d.Decode(&parcel); err != nil {
			return parcel, fmt.Errorf("its artifact cannot be read (%w)", err)
		}
		return parcel, nil
	}
}

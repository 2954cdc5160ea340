package testreport

import (
	"bytes"
	"compress/zlib"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

const (
	version = 1
	// maxStored limits the size to which a damaged record can decompress.
	maxStored = 256 << 20
)

type stored struct {
	Suites map[string]*suite
	Lines  []uint32
}

// MarshalBinary encodes the set without its outputs. Equal sets give equal bytes.
func (r TestSet) MarshalBinary() ([]byte, error) {
	buf := bytes.NewBuffer([]byte{version})
	s := stored{Suites: r.suites}
	if r.suite(homeMade).Totalled { // only then is a baseline asked for its lines
		s.Lines = r.lines
	}
	w := zlib.NewWriter(buf)
	if err := errors.Join(json.NewEncoder(w).Encode(s), w.Close()); err != nil {
		return nil, fmt.Errorf("encode the list of tests: %w", err)
	}
	return buf.Bytes(), nil
}

// UnmarshalBinary decodes what MarshalBinary wrote.
func (r *TestSet) UnmarshalBinary(data []byte) error {
	if len(data) > 0 && data[0] > version {
		return fmt.Errorf("the stored list of tests has version %d, and this looptick reads version %d: upgrade looptick", data[0], version)
	}
	s, err := decode(data)
	if err != nil {
		return fmt.Errorf("the stored list of tests is damaged (%w): start the loop again", err)
	}
	*r = TestSet{suites: s.Suites, lines: s.Lines}
	return nil
}

func decode(data []byte) (s stored, err error) {
	if len(data) == 0 || data[0] != version {
		return s, errors.New("it has no version")
	}
	z, err := zlib.NewReader(bytes.NewReader(data[1:]))
	if err != nil {
		return s, err
	}
	text, err := io.ReadAll(io.LimitReader(z, maxStored))
	if err != nil {
		return s, err
	}
	if err := json.Unmarshal(text, &s); err != nil {
		return s, err
	}
	for key, suite := range s.Suites {
		if suite == nil {
			return s, fmt.Errorf("%q is blank", key)
		}
	}
	return s, nil
}

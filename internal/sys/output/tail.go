package output

const tailSize = 1 << 20

// A Tail keeps at least the last megabyte that is written to it, unchanged.
type Tail struct{ data []byte }

func (t *Tail) Write(p []byte) (int, error) {
	if t.data = append(t.data, p...); len(t.data) > 2*tailSize {
		t.data = append(t.data[:0], t.data[len(t.data)-tailSize:]...)
	}
	return len(p), nil
}

func (t *Tail) String() string { return string(t.data) }

package git

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync/atomic"
)

// The packets that hold no data.
const (
	flushPacket = "0000"
	delimPacket = "0001"
)

func frame(data string) string { return fmt.Sprintf("%04x%s", len(data)+4, data) }

func packet(line string) string { return frame(line + "\n") }

// packets reads one answer.
type packets struct {
	in      *bufio.Reader
	rest    []byte          // of the packet on band 1 that is being read
	remarks strings.Builder // what the server says to people
	fatal   atomic.Pointer[string]
}

func newPackets(r io.Reader) *packets { return &packets{in: bufio.NewReader(r)} }

const maxRemarks = 8 << 10

// next returns a packet's data, and io.EOF at a flush.
func (p *packets) next() ([]byte, error) {
	var head [4]byte
	if _, err := io.ReadFull(p.in, head[:]); err != nil {
		return nil, brokenOff(err)
	}
	size, err := strconv.ParseUint(string(head[:]), 16, 16)
	switch {
	case err != nil:
		return nil, errors.New("the answer is not in git's protocol")
	case size == 0:
		return nil, io.EOF
	}
	data := make([]byte, max(size, 4)-4)
	if _, err := io.ReadFull(p.in, data); err != nil {
		return nil, brokenOff(err)
	}
	if said, ok := bytes.CutPrefix(data, []byte("ERR ")); ok {
		return nil, errors.New(string(bytes.TrimSpace(said)))
	}
	return data, nil
}

// brokenOff keeps the end of a connection from passing for the end of an answer.
func brokenOff(err error) error { return fmt.Errorf("the answer broke off: %s", err.Error()) }

// lines returns the packets up to a flush, or up to the line last.
func (p *packets) lines(last string) (lines []string, err error) {
	for {
		data, err := p.next()
		if errors.Is(err, io.EOF) {
			return lines, nil
		} else if err != nil {
			return nil, err
		}
		line := strings.TrimSuffix(string(data), "\n")
		if lines = append(lines, line); line == last && last != "" {
			return lines, nil
		}
	}
}

// Read yields band 1, which has a pack or a push's report. Band 2 has remarks, and band 3 a fatal error.
func (p *packets) Read(into []byte) (int, error) {
	for len(p.rest) == 0 {
		switch data, err := p.next(); {
		case err != nil:
			return 0, err
		case bytes.HasPrefix(data, []byte{1}):
			p.rest = data[1:]
		case bytes.HasPrefix(data, []byte{2}) && p.remarks.Len() < maxRemarks:
			p.remarks.Write(data[1:])
		case bytes.HasPrefix(data, []byte{3}):
			p.fatal.Store(new(string(bytes.TrimSpace(data[1:]))))
			return 0, errors.New(*p.fatal.Load())
		}
	}
	n := copy(into, p.rest)
	p.rest = p.rest[n:]
	return n, nil
}

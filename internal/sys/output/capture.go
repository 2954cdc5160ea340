// Package output keeps the useful part of what a command prints, in flat memory,
// and turns it into plain text that is safe to store and show.
package output

import (
	"bytes"
	"cmp"
	"slices"
	"sync"
)

const (
	headLines    = 20_000
	headBytes    = 3 << 20
	tailLines    = 200
	failureLines = 100 // of each grade
	contextLines = 4   // after a failure
	lineEdge     = 8 << 10
)

type line struct {
	number int
	// raw holds only the first and last lineEdge bytes of a huge line.
	raw  []byte
	huge bool
}

func (l *line) extend(p []byte) {
	if len(l.raw)+len(p) <= 2*lineEdge {
		l.raw = append(l.raw, p...)
		return
	}
	fits := 2*lineEdge - len(l.raw)
	l.raw, l.huge = append(l.raw, p[:fits]...), true
	p = p[max(fits, len(p)-lineEdge):]
	end := l.raw[lineEdge:]
	copy(end[copy(end, end[len(p):]):], p)
}

func (l line) clone() line {
	l.raw = bytes.Clone(l.raw)
	return l
}

// Capture is an io.Writer that keeps the first lines, the last lines, and those
// that look like failures. It is safe for concurrent use.
type Capture struct {
	clean func(string) string

	mu          sync.Mutex
	current     line // not yet ended; its number counts the lines before it
	head        []line
	headSize    int
	tail        [tailLines]line // a ring, by line number
	failures    [grades][]line
	contextLeft [grades]int // lines of context still to keep
}

// New returns an empty Capture. clean redacts, and sees each line before it is cut.
func New(clean func(string) string) *Capture { return &Capture{clean: clean} }

// Write never fails.
func (c *Capture) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for block := range slices.Chunk(p, 64<<10) {
		for first := true; ; first = false {
			text, rest, ended := bytes.Cut(block, []byte{'\n'})
			c.current.extend(text)
			if !ended {
				break
			}
			c.endLine()
			if block = rest; first {
				block = c.skip(block)
			}
		}
	}
	return len(p), nil
}

// skip drops the leading lines of block if none would be kept, which keeps a flood of short lines cheap.
func (c *Capture) skip(block []byte) []byte {
	count := bytes.Count(block, []byte{'\n'})
	if count <= 2*tailLines || !c.headFull() || c.contextLeft != [grades]int{} || c.wanted(block) != [grades]bool{} {
		return block
	}
	end := len(block)
	for range tailLines + 1 {
		end = bytes.LastIndexByte(block[:end], '\n')
	}
	c.current.number += count - tailLines
	return block[end+1:]
}

func (c *Capture) headFull() bool { return len(c.head) == headLines || c.headSize >= headBytes }

// wanted reports which grades of failure text contains, among those that still have room.
func (c *Capture) wanted(text []byte) (found [grades]bool) {
	room := [grades]bool{len(c.failures[sure]) < failureLines, len(c.failures[likely]) < failureLines}
	return findFailures(text, room)
}

func (c *Capture) endLine() {
	l := c.current
	if !c.headFull() {
		c.head = append(c.head, l.clone())
		c.headSize += len(l.raw)
	}
	for g, found := range c.wanted(l.raw) {
		if found {
			c.contextLeft[g] = 1 + contextLines
		}
		if c.contextLeft[g] > 0 {
			c.contextLeft[g]--
			c.failures[g] = append(c.failures[g], l.clone())
		}
	}
	slot := &c.tail[l.number%tailLines]
	c.current = line{number: l.number + 1, raw: slot.raw[:0]}
	*slot = l
}

// last returns the last lines in order, with any that has not ended.
func (c *Capture) last() []line {
	var lines []line
	for n := max(0, c.current.number-tailLines); n < c.current.number; n++ {
		lines = append(lines, c.tail[n%tailLines])
	}
	if len(c.current.raw) > 0 {
		lines = append(lines, c.current)
	}
	return lines
}

// kept returns every kept line once, in order.
func (c *Capture) kept() []line {
	lines := slices.Concat(c.head, c.failures[sure], c.failures[likely], c.last())
	slices.SortFunc(lines, func(a, b line) int { return cmp.Compare(a.number, b.number) })
	return slices.CompactFunc(lines, func(a, b line) bool { return a.number == b.number })
}

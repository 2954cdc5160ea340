package output

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Excerpt returns at most limit bytes of plain, redacted text: the whole output
// if it fits, or else its first lines, its failures and its last lines, with a
// mark wherever lines were left out.
func (c *Capture) Excerpt(limit int) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	lines := c.kept()
	if all, fits := c.whole(lines, limit); fits {
		return all
	}
	total := lines[len(lines)-1].number + 1
	s := selection{clean: c.clean, texts: map[int]string{}, markSize: len(gapMark(total + 1))}
	room := limit - s.markSize
	s.width = max(room/5, room/len(lines)-s.markSize-1)
	last := c.last()
	slices.Reverse(last)

	// The last lines often hold a summary, so they are chosen first and also get the leftover room.
	room -= s.take(last[:1], room)
	room -= s.take(lines[:1], room)
	room -= s.take(last, room/4)
	room -= s.take(c.failures[sure], room*2/3)
	room -= s.take(c.failures[likely], room*2/3)
	room -= s.take(c.head, room/3)
	room -= s.take(last, room)
	s.take(c.head, room)
	return Cut(s.render(total), limit)
}

func (c *Capture) whole(lines []line, limit int) (text string, fits bool) {
	var out strings.Builder
	for i, l := range lines {
		out.WriteString(l.text(c.clean))
		if l.number < c.current.number {
			out.WriteByte('\n')
		}
		if l.number != i || out.Len() > limit {
			return "", false
		}
	}
	return out.String(), true
}

type selection struct {
	clean    func(string) string
	texts    map[int]string // by line number
	width    int            // the most that one line may take
	markSize int
}

// take chooses lines, in the order given, until room runs out, and returns how
// much of it they used.
func (s *selection) take(lines []line, room int) (used int) {
	for _, l := range lines {
		if s.has(l.number) {
			continue
		}
		text := shorten(l.text(s.clean), s.width)
		cost := len(text) + 1
		if l.number > 0 && len(s.texts) > 0 && !s.has(l.number-1) && !s.has(l.number+1) {
			cost += s.markSize // it splits a gap in two
		}
		if used+cost > room {
			break
		}
		s.texts[l.number] = text
		used += cost
	}
	return used
}

func (s *selection) has(number int) bool {
	_, ok := s.texts[number]
	return ok
}

func (s *selection) render(total int) string {
	var out strings.Builder
	next := 0
	for _, number := range slices.Sorted(maps.Keys(s.texts)) {
		out.WriteString(gapMark(number-next) + s.texts[number] + "\n")
		next = number + 1
	}
	return out.String() + gapMark(total-next)
}

func gapMark(lines int) string {
	switch lines {
	case 0:
		return ""
	case 1:
		return "[… 1 line left out …]\n"
	}
	return fmt.Sprintf("[… %d lines left out …]\n", lines)
}

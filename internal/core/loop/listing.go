package loop

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/looptick/looptick/internal/core/verdict"
)

// This file has the rules on which items a campaign takes up.

// These bound a campaign's list.
const (
	MaxItems    = 20_000
	maxItemName = 1000
)

// An ItemsError says why a list cannot be a campaign's.
type ItemsError string

func (e ItemsError) Error() string { return string(e) }

// DistinctItems returns the first item of each name, or an ItemsError.
func DistinctItems(all []Item) (items []Item, err error) {
	seen := map[string]bool{}
	for _, item := range all {
		name := item.Name
		if name == "" || len(name) > maxItemName || !utf8.ValidString(name) || strings.ContainsRune(name, 0) {
			return nil, ItemsError(fmt.Sprintf("The item %.80q is not UTF-8 text of at most %d bytes. Leave it out of `each`, and `retry`.", name, maxItemName))
		}
		if !seen[name] {
			items, seen[name] = append(items, item), true
		}
	}
	if len(items) > MaxItems {
		return nil, ItemsError(fmt.Sprintf("There are %d items, and a campaign takes at most %d. Narrow `each`, and `retry`.", len(items), MaxItems))
	}
	return items, nil
}

// HasListed reports whether the campaign has ever listed its items.
func (c Campaign) HasListed() bool { return c.listed || c.names != nil }

// KnowsItems reports whether this run, or an earlier one, has had any item.
func (c Campaign) KnowsItems() bool { return len(c.names) > 0 }

// Listing returns the event for the distinct items that a campaign's source has now. earlier is the loop's last run
// to have listed any, and isOpen reports whether one of its batches still waits to be merged.
func (s State) Listing(items []Item, earlier State, isOpen func(Pushed) bool) (event Listed) {
	seen, listed := setOf(s.Campaign.names), map[string]bool{}
	if !s.Campaign.HasListed() {
		event.Inherited = slices.DeleteFunc(earlier.OpenBatches(), func(p Pushed) bool { return !isOpen(p) })
		// A trigger does not undo a person's cancellation, or grant each.cost again.
		stopped := earlier.Phase() == Cancelled || earlier.Reason() == ReasonCost
		if stopped && s.Origin.Trigger != (Trigger{}) {
			seen = setOf(earlier.Campaign.names)
		} else if !s.Origin.Afresh {
			seen = earlier.settledItems()
		}
		for _, batch := range event.Inherited {
			for _, e := range batch.Entries {
				seen[e.Item.Name] = true
			}
		}
		event.Known = slices.Sorted(maps.Keys(seen))
	}
	for _, item := range items {
		if listed[item.Name] = true; !seen[item.Name] {
			event.Items = append(event.Items, item)
		}
	}
	for _, item := range s.Campaign.Todo {
		if !listed[item.Name] {
			event.Gone = append(event.Gone, item.Name)
		}
	}
	return event
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

// settledItems returns the names of the items that a later run leaves alone. A sample's failures are not among them,
// since a sample is for finding out what to change.
func (s State) settledItems() map[string]bool {
	c, settled := s.Campaign, setOf(s.Campaign.names)
	open := slices.Clone(c.Todo)
	for _, child := range s.Children.List {
		open = append(open, child.Item)
	}
	if c.Batch != nil {
		open = append(open, c.Batch.Again...)
		for _, e := range c.Batch.Entries {
			open = append(open, e.Item)
		}
	}
	if s.Origin.Sample > 0 {
		open = append(open, c.failedItems()...)
	}
	for _, item := range open {
		delete(settled, item.Name)
	}
	return settled
}

// Listed adds the new items. Known are the names that an earlier run has dealt with, and Gone those of waiting
// items that are no longer listed.
type Listed struct {
	Items     []Item   `json:"items,omitempty"`
	Known     []string `json:"known,omitempty"`
	Gone      []string `json:"gone,omitempty"`
	Inherited []Pushed `json:"inherited,omitempty"`
}

func (p Listed) apply(s *State, _ Event) error {
	c := &s.Campaign
	c.names = append(append(make([]string, 0, len(c.names)+len(p.Known)+len(p.Items)), c.names...), p.Known...)
	for _, item := range p.Items {
		c.names = append(c.names, item.Name)
	}
	c.listed, c.Todo, c.Inherited = true, slices.Concat(c.Todo, p.Items), slices.Concat(c.Inherited, p.Inherited)
	gone := setOf(p.Gone)
	c.names = slices.DeleteFunc(c.names, func(name string) bool { return gone[name] })
	c.Todo = slices.DeleteFunc(c.Todo, func(item Item) bool { return gone[item.Name] })
	return nil
}

// Retriggered asks a live campaign to list its items again, on the branch's new head.
type Retriggered struct {
	Head verdict.Commit `json:"head"`
}

func (p Retriggered) apply(s *State, _ Event) error {
	if s.Campaign.newHead = &p.Head; s.Reason() == ReasonItems {
		s.reopen()
	}
	return nil
}

// Relisting moves a campaign to the head that Retriggered named.
type Relisting struct{}

func (Relisting) apply(s *State, _ Event) error {
	if s.Campaign.newHead == nil {
		return errors.New("no trigger has come")
	}
	s.setBase(*s.Campaign.newHead, Merged{})
	s.Campaign.newHead, s.Campaign.listed = nil, false
	return nil
}

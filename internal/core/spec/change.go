package spec

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
)

// With returns l with one key changed to a value as it was typed.
func (l Limits) With(key, value string) (Limits, error) {
	var d decoder
	d.limits(&node{kind: mapping, items: []*node{{kind: scalar, key: key, text: value}}}, &l)
	if len(d.problems) > 0 {
		return l, errors.New(d.problems[0].text)
	}
	return l, nil
}

// Value returns a key's value as it is shown.
func (l Limits) Value(key string) string {
	for field, value := range reflect.ValueOf(l).Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name == key {
			return fmt.Sprint(value)
		}
	}
	return ""
}

// Differences returns the keys whose values are not the same in other.
func (l Limits) Differences(other Limits) (keys []string) {
	for field := range reflect.TypeFor[Limits]().Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); l.Value(key) != other.Value(key) {
			keys = append(keys, key)
		}
	}
	return keys
}

// ParseCost reads an amount of money as the limits take it.
func ParseCost(key, text string) (USD, error) {
	l, err := Limits{}.With("cost", text)
	if err != nil {
		return 0, errors.New(strings.Replace(err.Error(), "cost", key, 1))
	}
	return l.Cost, nil
}

// Following returns l with each budget that differs between before and after set to its value in after.
func (l Limits) Following(before, after Limits) Limits {
	follow(&l.Attempts, before.Attempts, after.Attempts)
	follow(&l.Cost, before.Cost, after.Cost)
	follow(&l.Tokens, before.Tokens, after.Tokens)
	follow(&l.Time, before.Time, after.Time)
	return l
}

func follow[T comparable](value *T, before, after T) {
	if before != after {
		*value = after
	}
}

// JudgesAs reports whether a verdict made under d is also valid under other.
func (d Definition) JudgesAs(other Definition) bool {
	other.Agent, other.Limits, other.Escalate, other.Context, other.On = d.Agent, d.Limits, d.Escalate, d.Context, d.On
	other.Next, other.Stages, other.Condense, other.Learn, other.Lessons = d.Next, d.Stages, d.Condense, d.Learn, d.Lessons
	other.Reviewer, other.Keep, other.PullRequest, other.NoCache = d.Reviewer, d.Keep, d.PullRequest, d.NoCache
	if other.IsCampaign() == d.IsCampaign() {
		other.Each = d.Each
	}
	if other.Supervise.Mode == d.Supervise.Mode {
		other.Supervise = d.Supervise
	}
	return reflect.DeepEqual(d, other)
}

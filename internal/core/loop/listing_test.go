package loop_test

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/looptick/looptick/internal/core/loop"
)

func TestDistinctItems(t *testing.T) {
	repeats := slices.Repeat([]loop.Item{{Name: "b"}, {Name: "a"}}, loop.MaxItems)
	if got, err := loop.DistinctItems(repeats); err != nil || !slices.Equal(got, repeats[:2]) {
		t.Errorf("repeats gave %v, %v", got, err)
	}
	var many []loop.Item
	for i := range loop.MaxItems + 1 {
		many = append(many, loop.Item{Name: strconv.Itoa(i)})
	}
	for want, items := range map[string][]loop.Item{"There are 20001 items": many, "is not UTF-8 text": {{Name: "a\xff"}}} {
		_, err := loop.DistinctItems(items)
		if unfit, _ := errors.AsType[loop.ItemsError](err); !strings.Contains(string(unfit), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

package ledger_test

import (
	"reflect"
	"testing"

	"github.com/looptick/looptick/internal/core/ledger"
	"github.com/looptick/looptick/internal/core/loop"
)

func TestWhatStaysDeclined(t *testing.T) {
	first := loop.Proposal{Pull: 1, Target: "main", Problem: "A", Patch: "one", Declined: true}
	second := loop.Proposal{Pull: 2, Target: "main", Problem: "B", Patch: "two"}
	record := ledger.LoopRecord{Proposals: []loop.Proposal{first, second, {Pull: 3, Target: "release", Declined: true}}}

	second.Declined = true
	if got := record.Declined("main", true); !reflect.DeepEqual(got, []loop.Proposal{first, second}) {
		t.Errorf("with both closed: %+v", got)
	}
	first.Problem = ""
	if got := record.Declined("main", false); !reflect.DeepEqual(got, []loop.Proposal{first}) {
		t.Errorf("with the second merged: %+v", got)
	}
}

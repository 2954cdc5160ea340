package loop_test

import (
	"strings"
	"testing"

	"github.com/looptick/looptick/internal/core/loop"
)

func TestAPatchIsTheSameOnAnotherBase(t *testing.T) {
	const diff = "diff --git a/f b/f\nindex 11..22 100644\n--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n context\n-old\n+new\n"
	for change, same := range map[[2]string]bool{
		{"11..22", "33..44"}: true, {"-1,2 +1,2", "-7,2 +7,2"}: true, {"context", "other"}: true,
		{"+new", "+newer"}: false, {"-old", "-older"}: false, {"/f", "/g"}: false,
	} {
		if got := loop.PatchID(strings.ReplaceAll(diff, change[0], change[1])) == loop.PatchID(diff); got != same {
			t.Errorf("after %q, whether the patch is the same is %t", change, got)
		}
	}
}

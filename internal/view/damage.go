package view

import (
	"fmt"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/sys/markdown"
)

// Damaged is what a list gives as the phase of a run whose log cannot be read.
const Damaged = "damaged"

// StateLost is the comment of a run whose log was deleted or rewound.
func StateLost(s loop.State, cause string) string {
	return fmt.Sprintf("### %s cannot go on: its log was deleted or rewound\n\n%s\n"+
		"Nothing more is spent meanwhile. Once the branch is restored, `/loop status` or the next scheduled run takes the run up again.\n",
		markdown.Code(s.Name()), markdown.Block(cause, 4000))
}

package store

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/looptick/looptick/internal/core/ledger"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/sys/git"
)

const (
	ledgerFile    = "ledger.json"
	dashboardFile = "README.md"
	// vercelFile keeps Vercel from building, and failing, at each push to the branch.
	vercelFile = "vercel.json"
)

// Ledger returns what the repository's loops have in common.
func (s Snapshot) Ledger() (ledger.Ledger, error) {
	shared := ledger.Ledger{V: loop.Version}
	if s.tip == "" {
		shared.History.Counted = true // There is nothing to count.
		return shared, nil
	}
	if e, err := s.files.Find(ledgerFile); !e.Exists() || err != nil {
		return shared, err
	}
	data, err := s.files.ReadFile(ledgerFile)
	if err != nil {
		return shared, err
	}
	if err = json.Unmarshal(data, &shared); err == nil && shared.V != loop.Version {
		err = loop.ErrNewer
	}
	if err != nil {
		return shared, damaged(fmt.Errorf("%s: %w", ledgerFile, err))
	}
	return shared, nil
}

// amended reports whether a change has altered the ledger.
func (c *Change) amended() (bool, error) {
	before, err := c.Snapshot.Ledger()
	was, _ := json.Marshal(before)  // The ledger was read from JSON.
	is, _ := json.Marshal(c.Ledger) // A ledger that cannot be encoded differs, and fails when it is written.
	return !bytes.Equal(was, is), err
}

// ledgerFiles counts a change as a write, and returns the ledger and its view.
func (st *Store) ledgerFiles(c *Change) ([]git.File, error) {
	c.Ledger.Writes++
	is, err := json.MarshalIndent(c.Ledger, "", " ")
	if err != nil {
		return nil, err
	}
	files := []git.File{{Path: ledgerFile, Data: append(is, '\n')}}
	if st.Dashboard != nil {
		files = append(files, git.File{Path: dashboardFile, Data: []byte(st.Dashboard(c.Ledger))})
	}
	if e, err := c.Snapshot.files.Find(vercelFile); st.Remote && !e.Exists() && err == nil {
		files = append(files, git.File{Path: vercelFile, Data: []byte(`{"git": {"deploymentEnabled": false}}` + "\n")})
	}
	return files, nil
}

package store

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/looptick/looptick/internal/git"
	"github.com/looptick/looptick/internal/loop"
)

const (
	ledgerFile    = "ledger.json"
	dashboardFile = "README.md"
)

// Ledger returns what the repository's loops have in common.
func (s Snapshot) Ledger() (loop.Ledger, error) {
	ledger := loop.Ledger{V: loop.Version}
	if s.tip == "" {
		return ledger, nil
	}
	if e, err := s.files.Find(ledgerFile); !e.Exists() || err != nil {
		return ledger, err
	}
	data, err := s.files.ReadFile(ledgerFile)
	if err != nil {
		return ledger, err
	}
	if err = json.Unmarshal(data, &ledger); err == nil && ledger.V != loop.Version {
		err = loop.ErrNewer
	}
	if err != nil {
		return ledger, damaged(fmt.Errorf("%s: %w", ledgerFile, err))
	}
	return ledger, nil
}

// ledgerFiles returns the ledger and its view if a change has altered it.
func (st *Store) ledgerFiles(c *Change) ([]git.File, error) {
	before, err := c.Snapshot.Ledger()
	if err != nil {
		return nil, err
	}
	was, _ := json.MarshalIndent(before, "", " ") // it was read from JSON
	is, err := json.MarshalIndent(c.Ledger, "", " ")
	if bytes.Equal(was, is) || err != nil {
		return nil, err
	}
	files := []git.File{{Path: ledgerFile, Data: append(is, '\n')}}
	if st.Dashboard != nil {
		files = append(files, git.File{Path: dashboardFile, Data: []byte(st.Dashboard(c.Ledger))})
	}
	return files, nil
}

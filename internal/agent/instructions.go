package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/workspace"
)

// IsInstructions reports whether some agent program would load a file as instructions. An attempt may have edited the
// file, so programs are kept from loading it, and get Job.Instructions instead.
func IsInstructions(file string) bool {
	return slices.Contains([]string{"AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "GEMINI.md"}, path.Base(file)) ||
		file == ".github/copilot-instructions.md" ||
		strings.HasPrefix(file, ".github/instructions/") && strings.HasSuffix(file, ".instructions.md")
}

// instructed returns the repository's instructions followed by the prompt.
func (j Job) instructed() string {
	if len(j.Instructions) == 0 {
		return j.Prompt
	}
	var b strings.Builder
	b.WriteString("# The repository's instructions\n\nThese files are given as they were when the run began, and the copies in the checkout " +
		"do not replace them. One in a source folder applies to that folder. Where they conflict with the task that follows them, the task wins.\n\n")
	for _, d := range j.Instructions {
		if d.Text == "" {
			fmt.Fprintf(&b, "<instructions file=%q>Too long to include: read it if it bears on your work.</instructions>\n\n", d.Path)
		} else {
			fmt.Fprintf(&b, "<instructions file=%q>\n%s\n</instructions>\n\n", d.Path, strings.TrimSpace(d.Text))
		}
	}
	return b.String() + "---\n\n" + j.Prompt
}

// edited finds the files with one of names that differ from the starting commit, for a program that cannot be told to
// ignore them. Files in the root count only if atRoot.
func (j Job) edited(atRoot bool, names ...string) (paths []string, err error) {
	err = filepath.WalkDir(j.top(), func(file string, d fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrPermission): // The program cannot read the folder either.
		case err != nil:
			return err
		case d.IsDir() && d.Name() == ".git":
			return filepath.SkipDir
		case slices.Contains(names, d.Name()) && (atRoot || filepath.Dir(file) != j.top()) && !j.unchanged(file, d):
			paths = append(paths, file)
		}
		return nil
	})
	return paths, err
}

// unchanged reports whether a file in the checkout is identical to one of the job's instruction files.
func (j Job) unchanged(file string, d fs.DirEntry) bool {
	info, err := d.Info()
	return err == nil && info.Mode().IsRegular() && slices.ContainsFunc(j.Instructions, func(given Document) bool {
		if filepath.Join(j.top(), given.Path) != file || info.Size() != int64(len(given.Text)) {
			return false
		}
		text, err := os.ReadFile(file)
		return err == nil && string(text) == given.Text
	})
}

// These bound the text and the number of instruction files in a prompt.
const (
	maxInstructions     = 32 << 10
	maxInstructionFiles = 40
)

// readInstructions returns the repository's instruction files at the run's starting
// commit, outermost first, so that no attempt can instruct a later call.
func readInstructions(ctx context.Context, repo *git.Repo, project workspace.Project) ([]Document, error) {
	files, err := repo.List(ctx, project.Base)
	if err != nil {
		return nil, err
	}
	paths := slices.DeleteFunc(slices.Collect(maps.Keys(files)), func(p string) bool { return !IsInstructions(p) || project.Def.Hide.Match(p) })
	slices.SortFunc(paths, func(a, b string) int {
		return cmp.Or(strings.Count(a, "/")-strings.Count(b, "/"), strings.Compare(a, b))
	})
	var documents []Document
	given := map[[2]string]bool{} // folder and blob: CLAUDE.md is often a link to AGENTS.md, or a copy
	room := maxInstructions
	for _, p := range paths[:min(len(paths), maxInstructionFiles)] {
		entry := files[p]
		if entry.Mode == git.ModeLink {
			link, err := repo.ReadBlob(entry.SHA, 4096)
			if err != nil {
				return nil, err
			}
			if target := path.Join(path.Dir(p), string(link)); !project.Def.Hide.Match(target) {
				entry = files[target]
			}
		}
		key := [2]string{path.Dir(p), entry.SHA}
		if !entry.IsBlob() || entry.Mode == git.ModeLink || given[key] {
			continue
		}
		given[key] = true
		text, err := repo.ReadBlob(entry.SHA, int64(room)+1)
		switch {
		case err != nil:
			return nil, err
		case len(text) > room:
			documents = append(documents, Document{Path: p})
		case len(text) > 0:
			documents, room = append(documents, Document{Path: p, Text: string(text)}), room-len(text)
		}
	}
	return documents, nil
}

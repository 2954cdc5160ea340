package forge

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const defaultBranch = "main"

// Repo is a repository, and the way to act in it as a person.
type Repo struct {
	// FullName is OWNER/NAME, URL is the clone URL, and Dir is the bare repository.
	FullName, URL, Dir string
	Owner, Name        string

	f         *Forge
	id        int64
	created   time.Time
	pushed    time.Time
	parent    *Repo
	roles     map[string]Role
	secrets   map[string]string
	protected []string
	rulesets  []Ruleset
	issues    []*issue
	comments  []*Comment
	statuses  map[string][]Status
	workflows map[string]*workflowState
	runs      []*Run
	quota     quota
	cache     cache
	pushes    int
	fetched   atomic.Int64
	served    atomic.Int64
	looks     sync.Map       // answers about refs, by the request and the refs
	lfs       sync.Map       // the content of Git LFS objects, by id
	toLose    map[string]int // events, by name

	workflowFiles map[string]Files // by commit

	installations                         []*Installation
	issuesOff, actionsPullsOff, draftsOff bool
	upToDateOnly, logsExpired             bool
	pullsOff                              bool
	onlyEvents                            []string
	indexed                               int64 // the id at which the search index stalled, or 0
	appSecrets                            map[string]*Installation
}

// Status is a commit status.
type Status struct {
	State       string `json:"state"`
	Context     string `json:"context"`
	Description string `json:"description"`
	TargetURL   string `json:"target_url"`
}

// CreateRepo makes the repository OWNER/NAME, whose owner is its admin. It has
// one commit on main, which starts no workflow, or is empty if there are no files.
func (f *Forge) CreateRepo(fullName string, files Files) *Repo {
	f.t.Helper()
	defer f.lock()()
	r := f.addRepo(fullName)
	r.init(files)
	return r
}

// CreateRepos makes n repositories as CreateRepo does, but fast. They have the
// same commit, and names like OWNER/repo-0001.
func (f *Forge) CreateRepos(owner string, n int, files Files) (all []*Repo) {
	f.t.Helper()
	defer f.lock()()
	for range n {
		r := f.addRepo(fmt.Sprintf("%s/repo-%04d", owner, len(f.repos)+1))
		if len(all) == 0 {
			r.init(files)
		} else {
			f.must(os.CopyFS(r.Dir, os.DirFS(all[0].Dir)))
		}
		all = append(all, r)
	}
	return all
}

// Fork copies the repository's branches to OWNER/NAME under a new owner.
func (r *Repo) Fork(owner string) *Repo {
	r.f.t.Helper()
	defer r.f.lock()()
	fork := r.f.addRepo(owner + "/" + r.Name)
	fork.init(nil)
	fork.parent = r
	fork.git("fetch", "--quiet", r.Dir, "refs/heads/*:refs/heads/*")
	return fork
}

// addRepo leaves the folder to be made.
func (f *Forge) addRepo(fullName string) *Repo {
	f.t.Helper()
	owner, name, ok := strings.Cut(fullName, "/")
	if !ok || f.repos[fullName] != nil {
		f.t.Fatalf("forge: cannot create %q: give an OWNER/NAME that is not taken", fullName)
	}
	r := &Repo{
		FullName: fullName, Owner: owner, Name: name,
		URL: f.ServerURL + "/" + fullName + ".git",
		Dir: filepath.Join(f.dir, "git", fullName+".git"),
		f:   f, id: f.nextID(), created: now(), pushed: now(),
		roles:      map[string]Role{owner: Admin},
		secrets:    map[string]string{},
		appSecrets: map[string]*Installation{},
		statuses:   map[string][]Status{},
		workflows:  map[string]*workflowState{},
		toLose:     map[string]int{},
		quota:      quota{limit: 1000},

		workflowFiles: map[string]Files{},
	}
	f.userID(owner)
	f.repos[fullName] = r
	return r
}

func (r *Repo) init(files Files) {
	r.f.t.Helper()
	r.git("init", "--bare", "--quiet", "--template=", "--initial-branch="+defaultBranch, r.Dir)
	if len(files) > 0 {
		r.commit(r.Owner, defaultBranch, files, nil)
	}
}

// RemoteURL is the clone URL with a new personal token of the user's in it.
func (r *Repo) RemoteURL(login string) string {
	user := url.UserPassword("x-access-token", r.f.PersonalToken(login))
	return strings.Replace(r.URL, "://", "://"+user.String()+"@", 1)
}

// SetRole gives a user a role.
func (r *Repo) SetRole(login string, role Role) {
	defer r.f.lock()()
	r.f.userID(login)
	r.roles[login] = role
}

func (r *Repo) role(login string) Role {
	if role, ok := r.roles[login]; ok {
		return role
	}
	return None
}

// SetSecret sets what ${{ secrets.NAME }} gives in runs that start later.
func (r *Repo) SetSecret(name, value string) {
	defer r.f.lock()()
	r.secrets[strings.ToUpper(name)] = value
}

// AllowIssues switches issues on, as they are at first, or off.
func (r *Repo) AllowIssues(allow bool) {
	defer r.f.lock()()
	r.issuesOff = !allow
}

// AllowActionsPulls says whether a workflow's token may open pull requests. At first it may.
func (r *Repo) AllowActionsPulls(allow bool) {
	defer r.f.lock()()
	r.actionsPullsOff = !allow
}

// Protect makes the forge refuse every push to a branch, as classic protection does. Commit and SetBranch still work.
func (r *Repo) Protect(branch string) {
	defer r.f.lock()()
	r.protected = append(r.protected, "refs/heads/"+branch)
}

// Statuses lists every status set on a commit, oldest first.
func (r *Repo) Statuses(sha string) []Status {
	defer r.f.lock()()
	return slices.Clone(r.statuses[sha])
}

// Pushes counts the pushes sent to the repository, accepted or not.
func (r *Repo) Pushes() int {
	defer r.f.lock()()
	return r.pushes
}

package forge

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/google/go-github/v66/github"
)

func (r *Repo) refJSON(name, sha string) *github.Reference {
	return &github.Reference{
		Ref: &name, NodeID: nodeID(r.f.nextID()), URL: r.api("/git/%s", name),
		Object: &github.GitObject{Type: new("commit"), SHA: &sha, URL: r.api("/git/commits/%s", sha)},
	}
}

// listMatchingRefs takes any start of a name after "refs/", with its slashes escaped.
func listMatchingRefs(c *call) reply {
	tips, found := c.repo.refs("refs"), []*github.Reference{}
	for _, name := range slices.Sorted(maps.Keys(tips)) {
		if strings.HasPrefix(name, c.PathValue("ref")) {
			found = append(found, c.repo.refJSON("refs/"+name, tips[name]))
		}
	}
	return reply{http.StatusOK, found}
}

// createRef starts no workflow and applies no rule, so it is not for branches.
func createRef(c *call) reply {
	var in struct{ Ref, SHA string }
	switch {
	case !c.decode(&in):
		return badJSON
	case !strings.HasPrefix(in.Ref, "refs/") || strings.Count(in.Ref, "/") < 2:
		return refuse(http.StatusUnprocessableEntity, "Reference name must start with 'refs/' and have at least two slashes.")
	case c.repo.Tip(in.SHA) == "":
		return refuse(http.StatusUnprocessableEntity, "Object does not exist")
	case c.repo.Tip(in.Ref) != "":
		return refuse(http.StatusUnprocessableEntity, "Reference already exists")
	}
	c.repo.git("update-ref", in.Ref, in.SHA)
	return reply{http.StatusCreated, c.repo.refJSON(in.Ref, in.SHA)}
}

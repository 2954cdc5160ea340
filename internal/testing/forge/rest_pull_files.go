package forge

import (
	"net/http"
	"strconv"
	"strings"
)

type pullFileJSON struct {
	SHA         string `json:"sha"`
	Filename    string `json:"filename"`
	Status      string `json:"status"`
	Additions   int    `json:"additions"`
	Deletions   int    `json:"deletions"`
	Changes     int    `json:"changes"`
	BlobURL     string `json:"blob_url"`
	RawURL      string `json:"raw_url"`
	ContentsURL string `json:"contents_url"`
}

func listPullFiles(c *call) reply {
	i := c.pull()
	if i == nil {
		return notFound
	}
	c.repo.syncPulls(c.repo.Owner)
	// Git prints two fields for each file, and then one with each file's counts.
	out := c.repo.gitInput("", "diff", "-z", "--no-renames", "--no-abbrev", "--raw", "--numstat", "refs/heads/"+i.pull.base+"..."+i.pull.headSHA)
	fields := strings.Split(out, "\x00")
	files := make([]pullFileJSON, len(fields)/3)
	for n := range files {
		raw, counts := strings.Fields(fields[2*n]), strings.Split(fields[2*len(files)+n], "\t")
		f := pullFileJSON{SHA: raw[3], Filename: fields[2*n+1], Status: map[string]string{"A": "added", "D": "removed", "M": "modified", "T": "changed"}[raw[4]]}
		f.Additions, _ = strconv.Atoi(counts[0]) // A binary file has no counts.
		f.Deletions, _ = strconv.Atoi(counts[1])
		page := "http://" + c.Host + "/blobs/" + f.SHA
		f.Changes, f.BlobURL, f.RawURL, f.ContentsURL = f.Additions+f.Deletions, page, page, page
		files[n] = f
	}
	return reply{http.StatusOK, paginate(c, files, func(f pullFileJSON) pullFileJSON { return f })}
}

package loop

import (
	"slices"

	"github.com/looptick/looptick/internal/core/verdict"
)

// A Blob is a file that an event refers to, and that is stored beside the log.
type Blob struct{ Path, ID string }

// Blobs returns the files that an event refers to.
func Blobs(p Payload) (blobs []Blob) {
	var results []verdict.Result
	var pictures []verdict.Picture
	switch p := p.(type) {
	case Executed:
		pictures = p.Pictures
	case Adopted:
		pictures = p.Pictures
	case Verified:
		results = p.Verdict.Results
	case Suspended:
		results = p.Verdict.Results
	case Seeded:
		results = p.Baseline.Results
		if p.Work != nil {
			results = slices.Concat(results, p.Work.Verdict.Results)
		}
	}
	for _, r := range results {
		pictures = slices.Concat(pictures, r.Pictures)
		for _, id := range []string{r.TestSet, r.Excused} {
			if id != "" {
				blobs = append(blobs, Blob{"tests/" + id, id})
			}
		}
	}
	for _, picture := range pictures {
		blobs = append(blobs, Blob{picture.Path(), picture.Blob})
	}
	return blobs
}

package harness

import (
	"encoding/xml"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// Maven and Gradle have too many ways to skip tests to list them all. Their mergers therefore start from base, and
// take only dependencies, modules and versions from the attempt.

var (
	pomWork = lazyregexp.MustCompile(`^project/(dependencies|dependencyManagement|modules|version|name|description|parent/version|` +
		`properties/([\w.-]*[vV]ersion|maven\.compiler\.(source|target|release)|project\.build\.sourceEncoding))$`)
	pomModule       = lazyregexp.MustCompile(`<module>([^<]*)<`)
	javaTestLibrary = lazyregexp.MustCompile(`\b((?:junit|testng)[\w-]*)(?:</artifactId>|:[\d$]|['"])`)
)

// pomParts finds the parts of a POM that are the work, and where its project and properties end.
func pomParts(text string) (regions []region, ends map[string]int, ok bool) {
	dec := xml.NewDecoder(strings.NewReader(text))
	dec.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil } // only offsets matter
	var names []string
	var starts []int
	ends = map[string]int{}
	for {
		at := int(dec.InputOffset())
		token, err := dec.Token()
		if err != nil {
			return regions, ends, errors.Is(err, io.EOF) && ends["project"] > 0
		}
		switch t := token.(type) {
		case xml.StartElement:
			names, starts = append(names, t.Name.Local), append(starts, at)
		case xml.EndElement:
			key, last := strings.Join(names, "/"), len(names)-1
			if end := int(dec.InputOffset()); pomWork.MatchString(key) && !strings.Contains(key, "surefire") {
				regions = append(regions, region{key: key, from: starts[last], to: end})
			} else if end > at {
				ends[key] = at
			}
			names, starts = names[:last], starts[:last]
		}
	}
}

func mergePOM(_ *Harness, _, before, after string) (string, bool) {
	now, _, ok := pomParts(after)
	if _, _, readable := pomParts(before); !ok || !readable {
		return after, ok
	}
	merged := before
	for _, r := range now {
		old, ends, _ := pomParts(merged)
		part := after[r.from:r.to]
		i := slices.IndexFunc(old, func(o region) bool { return o.key == r.key })
		parent := r.key[:strings.LastIndex(r.key, "/")]
		switch at, placed := ends[parent]; {
		case i >= 0:
			was := merged[old[i].from:old[i].to]
			if grows(captured(pomModule, was), captured(pomModule, part)) && keepsTestLibraries(was, part) {
				merged = merged[:old[i].from] + part + merged[old[i].to:]
			}
		case placed:
			merged = merged[:at] + part + merged[at:]
		case parent == "project/properties":
			merged = merged[:ends["project"]] + "<properties>" + part + "</properties>" + merged[ends["project"]:]
		}
	}
	return unlessSame(merged, after), true
}

// keepsTestLibraries reports whether no test library was removed. A build without one finds no tests, and passes.
func keepsTestLibraries(was, is string) bool {
	return grows(captured(javaTestLibrary, was), captured(javaTestLibrary, is))
}

// unlessSame returns merged, or after if the two differ only in spacing.
func unlessSame(merged, after string) string {
	if strings.Join(strings.Fields(merged), "") == strings.Join(strings.Fields(after), "") {
		return after
	}
	return merged
}

var (
	gradleDependency = lazyregexp.MustCompile(`(?m)^[ \t]*((test)?([iI]mplementation|[aA]pi|[cC]ompileOnly|[rR]untimeOnly|[aA]nnotationProcessor)[ (]` +
		`[^;{}\n]*|mavenCentral\(\)|mavenLocal\(\))$`)
	gradleSetting = lazyregexp.MustCompile(`(?m)^[ \t]*(?:(?:def|val) )?([\w.]*(?:[vV]ersion|Compatibility))[ \t]*=[ \t]*['"]?[\w.+-]+['"]?[ \t]*$`)
	gradleInclude = lazyregexp.MustCompile(`(?m)^include[ (][\w'":, )-]*$`)
)

func mergeGradle(h *Harness, p, before, after string) (string, bool) {
	if dir := path.Dir(p); dir != "." && !h.holds(dir, "") && path.Base(dir) != "buildSrc" {
		return after, true // a new module
	}
	// Variables come first, since the blocks below may use them.
	merged, known := before, captured(gradleSetting, before)
	for _, m := range gradleSetting.FindAllStringSubmatch(after, -1) {
		if i := slices.Index(known, m[1]); i >= 0 {
			merged = strings.Replace(merged, gradleSetting.FindAllString(before, -1)[i], m[0], 1)
		} else {
			merged += "\n" + m[0] + "\n"
		}
	}
	if keepsTestLibraries(before, after) {
		merged = splice(merged, after, gradleBlocks)
	}
	for _, line := range gradleInclude.FindAllString(after, -1) {
		if !strings.Contains(before, line) {
			merged += "\n" + line + "\n"
		}
	}
	return unlessSame(merged, after), true
}

var gradleBlock = lazyregexp.MustCompile(`(?m)^(dependencies|repositories)\s*\{`)

// gradleBlocks finds the blocks that declare dependencies. One that also holds code counts as absent.
func gradleBlocks(text string) []region {
	var regions []region
	code := mask(text, nodeLiterals)
	for _, m := range gradleBlock.FindAllStringSubmatchIndex(code, -1) {
		end := matching(code, m[1]-1)
		if !gradleCode.MatchString(gradleDependency.ReplaceAllString(code[m[1]:end], "")) {
			regions = append(regions, region{key: code[m[2]:m[3]], from: m[0], to: end})
		}
	}
	return regions
}

var gradleCode = lazyregexp.MustCompile(`\b(tasks?|test|gradle|enabled|sourceSets|System)\b`)

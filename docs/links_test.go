package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	fenced      = regexp.MustCompile("(?ms)^```.*?^```$")
	inlineCode  = regexp.MustCompile("`[^`\n]*`")
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)|<a id="(.*?)">`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

func prose(t *testing.T, path string) string {
	t.Helper()
	page, err := os.ReadFile(path)
	check(t, err)
	return fenced.ReplaceAllString(string(page), "")
}

// hasAnchor names headings as GitHub does.
func hasAnchor(page, anchor string) bool {
	for _, match := range heading.FindAllStringSubmatch(page, -1) {
		if strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]+match[2]), ""), " ", "-") == anchor {
			return true
		}
	}
	return false
}

func TestLinksResolve(t *testing.T) {
	for _, pattern := range []string{"*.md", "../README.md", "../*/README.md", "../examples/*/README.md"} {
		pages, err := filepath.Glob(pattern)
		check(t, err)
		for _, page := range pages {
			for _, match := range link.FindAllStringSubmatch(inlineCode.ReplaceAllString(prose(t, page), ""), -1) {
				if strings.Contains(match[1], "://") {
					continue
				}
				file, anchor, _ := strings.Cut(match[1], "#")
				target := page
				if file != "" {
					target = filepath.Join(filepath.Dir(page), file)
				}
				if _, err := os.Stat(target); err != nil || anchor != "" && !hasAnchor(prose(t, target), anchor) {
					t.Errorf("%s links to %s, which is not there", page, match[1])
				}
			}
		}
	}
}

func TestTheReadmeLeadsToEveryPage(t *testing.T) {
	pages, err := filepath.Glob("*.md")
	check(t, err)
	readme := prose(t, "../README.md")
	for _, page := range pages {
		if !strings.Contains(readme, "(docs/"+page+")") {
			t.Errorf("the README has no link to %s", page)
		}
	}
}

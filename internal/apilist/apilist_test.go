package apilist

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestListingOnlyGrows(t *testing.T) {
	path := filepath.Join(t.TempDir(), "listing.txt")
	for _, step := range []struct {
		facts, complaint, listing string
		update                    bool
	}{
		{"c a c", "", "a\nc\n", true},
		{"a c", "", "a\nc\n", false},
		{"a b c", "run make generate:\n\tb", "a\nc\n", false},
		{"a", "breaks programs that rely on them; bring them back:\n\tc", "a\nc\n", false},
		{"a b", "breaks programs that rely on them; bring them back:\n\tc", "a\nb\nc\n", true},
	} {
		err := Check(path, strings.Fields(step.facts), step.update)
		if (err == nil) != (step.complaint == "") || err != nil && !strings.HasSuffix(err.Error(), step.complaint) {
			t.Errorf("%+v: %v", step, err)
		}
		if got, err := os.ReadFile(path); string(got) != step.listing {
			t.Fatalf("%+v: the listing is %q (%v)", step, got, err)
		}
	}
}

package tensorql_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tensorql/tensorql"
)

func TestSecretsInURLsAreNotRecorded(t *testing.T) {
	ctx := t.Context()
	ds, remove := pets(ctx)
	defer remove()
	server := httptest.NewServer(http.FileServer(http.Dir(ds.Location())))
	defer server.Close()
	from := " FROM '" + strings.Replace(server.URL, "://", "://bob:SECRET@", 1) + "/?sig=SECRET'"

	_, err := ds.Query(ctx, "INSERT SELECT *"+from)
	check(err)
	log, err := ds.Query(ctx, "SHOW VERSIONS")
	check(err)
	messages, err := tensorql.Column[string](ctx, log, "message")
	check(err)

	plan, err := ds.Query(ctx, "EXPLAIN SELECT *"+from)
	check(err)
	lines, err := tensorql.Column[string](ctx, plan, plan.Schema()[0].Name)
	check(err)

	v, err := ds.Query(ctx, "SELECT label"+from)
	check(err)
	target := filepath.Join(t.TempDir(), "copy")
	check(errOf(v.Export(ctx, target)))
	made, err := tensorql.Open(ctx, target)
	check(err)
	defer func() { check(made.Close()) }()
	origin, err := made.Origin()
	check(err)

	for _, text := range []string{messages[0], fmt.Sprint(lines), origin.Queries[0].Text, origin.Sources[0].Location} {
		if strings.Contains(text, "SECRET") || !strings.Contains(text, server.URL) {
			t.Errorf("got %q", text)
		}
	}
}

package flight

import (
	"context"
	"errors"
	"log/slog"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql/schema_ref"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tensorql/tensorql/internal/export"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/inside"
	"github.com/tensorql/tensorql/internal/serving"
)

// There are no catalogs. Each dataset is a schema, which holds a table of the same name, and the saved views.
const tableKind, viewKind = "TABLE", "VIEW"

type table struct{ dataset, name, kind string }

func (t table) path() []string {
	if t.kind == tableKind {
		return []string{t.dataset}
	}
	return []string{t.dataset, t.name}
}

// matching keeps the names that match a pattern: % is any text, _ any character, and \ escapes. A nil pattern keeps all.
func matching(pattern *string, names ...string) []string {
	if pattern == nil {
		return names
	}
	var text strings.Builder
	escaped := false
	for _, r := range *pattern {
		switch {
		case !escaped && r == '%':
			text.WriteString(".*")
		case !escaped && r == '_':
			text.WriteString(".")
		case escaped || r != '\\':
			text.WriteString(regexp.QuoteMeta(string(r)))
		}
		escaped = !escaped && r == '\\'
	}
	expression, err := regexp.Compile("(?s)^" + text.String() + "$") // fails only for one far longer than any name
	return slices.DeleteFunc(names, func(name string) bool { return err != nil || !expression.MatchString(name) })
}

func (s *sqlServer) tables(ctx context.Context, schemas, names *string) (found []table, err error) {
	for _, dataset := range matching(schemas, s.catalog.Names()...) {
		var views []string
		if err := s.catalog.Do(ctx, func(ctx context.Context) (err error) {
			views, err = s.catalog.Views(ctx, dataset)
			return err
		}); err != nil {
			return nil, err
		}
		own := dataset
		if slices.ContainsFunc(views, func(name string) bool { return strings.EqualFold(name, dataset) }) {
			own = "dataset"
		}
		first := len(found)
		for _, name := range matching(names, own) {
			found = append(found, table{dataset, name, tableKind})
		}
		for _, name := range matching(names, views...) {
			found = append(found, table{dataset, name, viewKind})
		}
		slices.SortFunc(found[first:], func(a, b table) int { return strings.Compare(a.name, b.name) })
	}
	return found, nil
}

// outline returns a table's serialized schema and its length. A saved view that cannot be loaded, as when it reads
// a dataset that is not served, has no columns, so that it does not hide the other tables.
func (s *sqlServer) outline(ctx context.Context, t table) (schema []byte, rows int64, err error) {
	v, err := s.catalog.Query(ctx, serving.Request{Text: selectAll(t.path()...), Dataset: t.dataset, ReadOnly: true})
	switch {
	case err == nil:
		return serialize(export.MessageSchema(inside.View(v).Fields)), v.Len(), nil
	case t.kind == viewKind && (errors.Is(err, fault.ErrBadQuery) || errors.Is(err, fault.ErrNotFound) || errors.Is(err, fault.ErrCorrupt)):
		note(ctx, slog.String("unreadable_view", t.name))
		return serialize(export.MessageSchema(nil)), -1, nil
	}
	return nil, 0, err
}

// listing is the FlightInfo of a catalogue call, whose ticket is the call itself.
func listing(d *flight.FlightDescriptor, schema *arrow.Schema) (*flight.FlightInfo, error) {
	return &flight.FlightInfo{
		FlightDescriptor: d, Schema: serialize(schema), TotalRecords: -1, TotalBytes: -1,
		Endpoint: []*flight.FlightEndpoint{{Ticket: &flight.Ticket{Ticket: d.Cmd}}},
	}, nil
}

type chunks = <-chan flight.StreamChunk

// listed makes the answer to a catalogue call from rows of Go values. Fields past the end of a row are NULL.
func listed(schema *arrow.Schema, rows ...[]any) (*arrow.Schema, chunks, error) {
	out, b := make(chan flight.StreamChunk, len(rows)), array.NewRecordBuilder(memory.DefaultAllocator, schema)
	defer close(out)
	defer b.Release()
	bytes := 0
	for n, row := range rows {
		for i, value := range append(row, make([]any, schema.NumFields()-len(row))...) {
			switch value := value.(type) {
			case nil:
				b.Field(i).AppendNull()
			case string:
				b.Field(i).(*array.StringBuilder).Append(value)
				bytes += len(value)
			case []byte:
				b.Field(i).(*array.BinaryBuilder).Append(value)
				bytes += len(value)
			case int32:
				b.Field(i).(*array.Int32Builder).Append(value)
			case bool:
				b.Field(i).(*array.BooleanBuilder).Append(value)
			}
		}
		if n == len(rows)-1 || bytes > export.MessageBytes/2 {
			out <- flight.StreamChunk{Data: b.NewRecordBatch()}
			bytes = 0
		}
	}
	return schema, out, nil
}

func inNoCatalog(catalog *string) bool { return catalog == nil || *catalog == "" }

func (s *sqlServer) GetFlightInfoCatalogs(_ context.Context, d *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	return listing(d, schema_ref.Catalogs)
}

func (s *sqlServer) DoGetCatalogs(context.Context) (*arrow.Schema, chunks, error) {
	return listed(schema_ref.Catalogs)
}

func (s *sqlServer) GetFlightInfoSchemas(_ context.Context, _ flightsql.GetDBSchemas, d *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	return listing(d, schema_ref.DBSchemas)
}

func (s *sqlServer) DoGetDBSchemas(_ context.Context, r flightsql.GetDBSchemas) (*arrow.Schema, chunks, error) {
	var rows [][]any
	for _, name := range matching(r.GetDBSchemaFilterPattern(), s.catalog.Names()...) {
		if inNoCatalog(r.GetCatalog()) {
			rows = append(rows, []any{nil, name})
		}
	}
	return listed(schema_ref.DBSchemas, rows...)
}

func tablesSchema(r flightsql.GetTables) *arrow.Schema {
	if r.GetIncludeSchema() {
		return schema_ref.TablesWithIncludedSchema
	}
	return schema_ref.Tables
}

func (s *sqlServer) GetFlightInfoTables(_ context.Context, r flightsql.GetTables, d *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	return listing(d, tablesSchema(r))
}

func (s *sqlServer) DoGetTables(ctx context.Context, r flightsql.GetTables) (*arrow.Schema, chunks, error) {
	tables, err := s.tables(ctx, r.GetDBSchemaFilterPattern(), r.GetTableNameFilterPattern())
	if err != nil {
		return nil, nil, err
	}
	var rows [][]any
	for _, t := range tables {
		kinds := r.GetTableTypes()
		if !inNoCatalog(r.GetCatalog()) || len(kinds) > 0 && !slices.ContainsFunc(kinds, func(kind string) bool { return strings.EqualFold(kind, t.kind) }) {
			continue
		}
		row := []any{nil, t.dataset, t.name, t.kind}
		if r.GetIncludeSchema() {
			schema, _, err := s.outline(ctx, t)
			if err != nil {
				return nil, nil, err
			}
			row = append(row, schema)
		}
		rows = append(rows, row)
	}
	return listed(tablesSchema(r), rows...)
}

func (s *sqlServer) GetFlightInfoTableTypes(_ context.Context, d *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	return listing(d, schema_ref.TableTypes)
}

func (s *sqlServer) DoGetTableTypes(context.Context) (*arrow.Schema, chunks, error) {
	return listed(schema_ref.TableTypes, []any{tableKind}, []any{viewKind})
}

// Datasets have no keys, but tools ask.

func (s *sqlServer) GetFlightInfoPrimaryKeys(_ context.Context, _ flightsql.TableRef, d *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	return listing(d, schema_ref.PrimaryKeys)
}

func (s *sqlServer) DoGetPrimaryKeys(context.Context, flightsql.TableRef) (*arrow.Schema, chunks, error) {
	return listed(schema_ref.PrimaryKeys)
}

func (s *sqlServer) GetFlightInfoImportedKeys(_ context.Context, _ flightsql.TableRef, d *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	return listing(d, schema_ref.ImportedKeys)
}

func (s *sqlServer) DoGetImportedKeys(context.Context, flightsql.TableRef) (*arrow.Schema, chunks, error) {
	return listed(schema_ref.ImportedKeys)
}

func (s *sqlServer) GetFlightInfoExportedKeys(_ context.Context, _ flightsql.TableRef, d *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	return listing(d, schema_ref.ExportedKeys)
}

func (s *sqlServer) DoGetExportedKeys(context.Context, flightsql.TableRef) (*arrow.Schema, chunks, error) {
	return listed(schema_ref.ExportedKeys)
}

func (s *sqlServer) GetFlightInfoCrossReference(_ context.Context, _ flightsql.CrossTableRef, d *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	return listing(d, schema_ref.CrossReference)
}

func (s *sqlServer) DoGetCrossReference(context.Context, flightsql.CrossTableRef) (*arrow.Schema, chunks, error) {
	return listed(schema_ref.CrossReference)
}

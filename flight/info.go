package flight

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql/schema_ref"
	pb "github.com/apache/arrow-go/v18/arrow/flight/gen/flight"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/tensorql/tensorql/internal/function"
	"github.com/tensorql/tensorql/internal/release"
)

func functionsOf(group string) (names []string) {
	for _, def := range function.NewRegistry().Defs() {
		if def.Group == group {
			names = append(names, def.Name)
		}
	}
	return names
}

// registerInfo states what tools ask before they write SQL of their own.
func (s *sqlServer) registerInfo() (err error) {
	o := s.catalog.Options()
	transactions, isolation := flightsql.SqlTransactionTransaction, pb.SqlTransactionIsolationLevel_SQL_TRANSACTION_READ_COMMITTED
	if o.Writable {
		transactions, isolation = flightsql.SqlTransactionNone, pb.SqlTransactionIsolationLevel_SQL_TRANSACTION_NONE
	}
	s.Alloc = memory.DefaultAllocator
	s.info = map[flightsql.SqlInfo]any{
		flightsql.SqlInfoFlightSqlServerName:             "TensorQL",
		flightsql.SqlInfoFlightSqlServerVersion:          release.Version(),
		flightsql.SqlInfoFlightSqlServerArrowVersion:     arrow.PkgVersion,
		flightsql.SqlInfoFlightSqlServerReadOnly:         !o.Writable,
		flightsql.SqlInfoFlightSqlServerSql:              true,
		flightsql.SqlInfoFlightSqlServerSubstrait:        false,
		flightsql.SqlInfoFlightSqlServerTransaction:      int32(transactions),
		flightsql.SqlInfoFlightSqlServerCancel:           true,
		flightsql.SqlInfoFlightSqlServerBulkIngestion:    false,
		flightsql.SqlInfoFlightSqlServerStatementTimeout: int32(preparedLifetime.Milliseconds()),
		flightsql.SqlInfoTransactionsSupported:           !o.Writable,
		flightsql.SqlInfoDefaultTransactionIsolation:     int64(isolation),
		flightsql.SqlInfoSavePointsSupported:             false,
		flightsql.SqlInfoBatchUpdatesSupported:           o.Writable,
		flightsql.SqlInfoNamedParametersSupported:        false,

		flightsql.SqlInfoDDLCatalog:              false,
		flightsql.SqlInfoDDLSchema:               false,
		flightsql.SqlInfoDDLTable:                false,
		flightsql.SqlInfoSchemaTerm:              "dataset",
		flightsql.SqlInfoCatalogTerm:             "",
		flightsql.SqlInfoCatalogAtStart:          false,
		flightsql.SqlInfoAllTablesAreASelectable: true,
		flightsql.SqlInfoIdentifierQuoteChar:     `"`,
		flightsql.SqlInfoIdentifierCase:          int32(flightsql.SqlCaseSensitivityCaseInsensitive),
		flightsql.SqlInfoQuotedIdentifierCase:    int32(flightsql.SqlCaseSensitivityCaseInsensitive),
		flightsql.SqlInfoSearchStringEscape:      `\`,
		flightsql.SqlInfoExtraNameChars:          "",

		flightsql.SqlInfoKeywords:          []string{"APPROXIMATE", "ARRANGE", "EXPAND", "GLOB", "ILIKE", "LIMIT", "OFFSET", "PER", "SAMPLE", "SEED", "SUMMARIZE", "UNGROUP"},
		flightsql.SqlInfoNumericFunctions:  functionsOf("Numbers"),
		flightsql.SqlInfoStringFunctions:   functionsOf("Text"),
		flightsql.SqlInfoSystemFunctions:   functionsOf("Rows"),
		flightsql.SqlInfoDateTimeFunctions: []string{},

		flightsql.SqlInfoNullOrdering:                  int32(flightsql.SqlNullOrderingSortAtEnd),
		flightsql.SqlInfoNullPlusNullIsNull:            true,
		flightsql.SqlInfoSupportsColumnAliasing:        true,
		flightsql.SqlInfoSupportsTableCorrelationNames: true,
		flightsql.SqlInfoSupportsExpressionsInOrderBy:  true,
		flightsql.SqlInfoSupportsOrderByUnrelated:      true,
		flightsql.SqlInfoSupportsLikeEscapeClause:      true,
		flightsql.SqlInfoSupportsNonNullableColumns:    false,
		flightsql.SqlInfoCorrelatedSubqueriesSupported: false,
		flightsql.SqlInfoSelectForUpdateSupported:      false,
		flightsql.SqlInfoStoredProceduresSupported:     false,
	}
	for id, value := range s.info {
		err = errors.Join(err, s.RegisterSqlInfo(id, value))
	}
	return err
}

// DoGetSqlInfo leaves out what it does not know, where arrow-go would fail the call.
func (s *sqlServer) DoGetSqlInfo(ctx context.Context, r flightsql.GetSqlInfo) (*arrow.Schema, chunks, error) { //nolint:revive // arrow-go's spelling
	known := &pb.CommandGetSqlInfo{}
	for _, id := range slices.Sorted(maps.Keys(s.info)) {
		if len(r.GetInfo()) == 0 || slices.Contains(r.GetInfo(), uint32(id)) {
			known.Info = append(known.Info, uint32(id))
		}
	}
	if known.Info == nil {
		return listed(schema_ref.SqlInfo)
	}
	return s.BaseServer.DoGetSqlInfo(ctx, known)
}

// sqlTypes are the names that CAST takes, in the order of their JDBC numbers.
var sqlTypes = []struct {
	name string
	code pb.XdbcDataType
	size any
}{
	{"BOOL", pb.XdbcDataType_XDBC_BIT, int32(1)},
	{"TINYINT", pb.XdbcDataType_XDBC_TINYINT, int32(3)},
	{"BIGINT", pb.XdbcDataType_XDBC_BIGINT, int32(19)},
	{"BLOB", pb.XdbcDataType_XDBC_VARBINARY, nil},
	{"INTEGER", pb.XdbcDataType_XDBC_INTEGER, int32(10)},
	{"SMALLINT", pb.XdbcDataType_XDBC_SMALLINT, int32(5)},
	{"REAL", pb.XdbcDataType_XDBC_REAL, int32(7)},
	{"DOUBLE", pb.XdbcDataType_XDBC_DOUBLE, int32(15)},
	{"VARCHAR", pb.XdbcDataType_XDBC_VARCHAR, nil},
	{"TIMESTAMP", pb.XdbcDataType_XDBC_TIMESTAMP, nil},
}

func (s *sqlServer) GetFlightInfoXdbcTypeInfo(_ context.Context, _ flightsql.GetXdbcTypeInfo, d *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	return listing(d, schema_ref.XdbcTypeInfo)
}

func (s *sqlServer) DoGetXdbcTypeInfo(_ context.Context, r flightsql.GetXdbcTypeInfo) (*arrow.Schema, chunks, error) {
	var rows [][]any
	for _, t := range sqlTypes {
		if wanted := r.GetDataType(); wanted != nil && *wanted != int32(t.code) {
			continue
		}
		text, searchable, quote := t.code == pb.XdbcDataType_XDBC_VARCHAR, pb.Searchable_SEARCHABLE_BASIC, any(nil)
		if text {
			searchable, quote = pb.Searchable_SEARCHABLE_FULL, "'"
		}
		rows = append(rows, []any{
			t.name, int32(t.code), t.size, quote, quote, nil, int32(pb.Nullable_NULLABILITY_NULLABLE), text, int32(searchable),
			false, false, false, t.name, nil, nil, int32(t.code),
		})
	}
	return listed(schema_ref.XdbcTypeInfo, rows...)
}

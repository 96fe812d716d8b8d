package export

import (
	"context"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/tensorql/tensorql/internal/view"
)

// ArrowStream writes Arrow's IPC streaming format.
func ArrowStream(ctx context.Context, w io.Writer, v *view.View) error {
	records := NewRecords(ctx, v)
	return copyRecords(ipc.NewWriter(w, ipc.WithSchema(records.Schema())), records)
}

// ArrowFile writes Arrow's IPC file format, also known as Feather.
func ArrowFile(ctx context.Context, w io.Writer, v *view.View) error {
	records := NewRecords(ctx, v)
	file, err := ipc.NewFileWriter(w, ipc.WithSchema(records.Schema()))
	if err != nil {
		return err
	}
	return copyRecords(file, records)
}

type recordWriter interface {
	Write(arrow.RecordBatch) error
	Close() error
}

// copyRecords writes the closing mark only after the last row.
func copyRecords(w recordWriter, records *Records) error {
	for records.Next() {
		if err := w.Write(records.RecordBatch()); err != nil {
			return err
		}
	}
	if err := records.Err(); err != nil {
		return err
	}
	return w.Close()
}

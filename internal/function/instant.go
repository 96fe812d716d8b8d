package function

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/tensorql/tensorql/internal/column"
)

func unitOf(t column.Type) time.Duration { return cmp.Or(t.Unit, time.Nanosecond) }

// zoneOf is where the clock of a timestamp column stands. One with no zone is read as UTC.
func zoneOf(t column.Type) (*time.Location, error) {
	for _, layout := range []string{"Z07:00", "Z0700", "Z07"} {
		if at, err := time.ParseInLocation(layout, t.Zone, time.UTC); err == nil {
			return at.Location(), nil
		}
	}
	zone, err := time.LoadLocation(t.Zone)
	if err != nil {
		return nil, fmt.Errorf("the time zone %q is not known on this system", t.Zone)
	}
	return zone, nil
}

// ticksOf rounds an instant down to a tick. It reports whether it lay on one, and whether int64 holds the result.
func ticksOf(instant time.Time, unit time.Duration) (ticks int64, onTick, ok bool) {
	seconds, fraction := wholeOf(instant.Unix()), time.Duration(instant.Nanosecond())
	if unit >= time.Second {
		per := int64(unit / time.Second)
		w, _ := wholeArithmetic("//", seconds, wholeOf(per))
		return w.bits(), fraction == 0 && instant.Unix()%per == 0, true
	}
	w, scaled := seconds.times(wholeOf(int64(time.Second / unit)))
	w, added := w.plus(wholeOf(int64(fraction / unit)))
	return w.bits(), fraction%unit == 0, scaled && added && w.fits(column.Int64)
}

func instantOf(ticks int64, unit time.Duration) time.Time {
	if unit >= time.Second {
		return time.Unix(ticks*int64(unit/time.Second), 0).UTC()
	}
	return column.TickTime(ticks, unit)
}

// instantReader reads timestamps or text. Text that names no offset is in the zone of the type to.
func instantReader(from, to column.Type) (func(v *column.Vector, i int) (time.Time, error), error) {
	if from.DType == column.Timestamp {
		return func(v *column.Vector, i int) (time.Time, error) { return instantOf(v.Int(i), unitOf(from)), nil }, nil
	}
	zone, err := zoneOf(to)
	return func(v *column.Vector, i int) (time.Time, error) { return parseInstant(v.Strs[i], zone) }, err
}

func parseInstant(text string, zone *time.Location) (time.Time, error) {
	s := strings.Replace(strings.TrimSpace(text), "T", " ", 1)
	for _, layout := range []string{
		time.DateOnly, time.DateTime, time.DateTime + "Z07:00", time.DateTime + "Z07", time.DateTime + "Z0700",
		"2006-01-02 15:04", "2006-01-02 15:04Z07:00",
	} {
		if instant, err := time.ParseInLocation(layout, s, zone); err == nil {
			return instant, nil
		}
	}
	return time.Time{}, fmt.Errorf("%s is not a time such as '2024-03-01' or '2024-03-01 14:30:00'", quote(text))
}

// toTimestamp converts text or timestamps to ticks of type to, rounding down, after moving each instant with adjust.
func toTimestamp(from, to column.Type, adjust func(time.Time) time.Time) (converter, error) {
	read, err := instantReader(from, to)
	return func(v *column.Vector) (*column.Vector, error) {
		out := newResult(column.Timestamp, v.Len, v)
		return fill(out, func(i int) error {
			instant, err := read(v, i)
			if err != nil {
				return err
			}
			ticks, _, ok := ticksOf(adjust(instant), unitOf(to))
			if !ok {
				return fmt.Errorf("%s is out of range for a timestamp in ticks of %s", instant.Format(time.DateTime), unitOf(to))
			}
			column.As[int64](out.Data)[i] = ticks
			return nil
		})
	}, err
}

// toDate gives midnight of the day that the column's own clock shows.
func toDate(from, to column.Type) (converter, error) {
	zone, err := zoneOf(from)
	if err != nil {
		return nil, err
	}
	return toTimestamp(from, to, func(instant time.Time) time.Time {
		if from.DType == column.Timestamp {
			instant = instant.In(zone)
		}
		year, month, day := instant.Date()
		return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
	})
}

func timestampToText(from column.Type) (converter, error) {
	zone, err := zoneOf(from)
	layout := time.DateTime + ".999999999"
	if from.Zone != "" {
		layout += "-07:00"
	}
	return toText(func(v *column.Vector, i int) string {
		return instantOf(v.Int(i), unitOf(from)).In(zone).Format(layout)
	}), err
}

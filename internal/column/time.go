package column

import "time"

// TickTime returns the instant that a timestamp stands for, in UTC.
func TickTime(ticks int64, unit time.Duration) time.Time {
	perSecond := int64(time.Second / unit)
	return time.Unix(ticks/perSecond, ticks%perSecond*int64(unit)).UTC()
}

// TimeTicks returns the timestamp of an instant, rounded down, and whether it is within the unit's range.
func TimeTicks(t time.Time, unit time.Duration) (int64, bool) {
	ticks := t.Unix()*int64(time.Second/unit) + int64(t.Nanosecond())/int64(unit)
	return ticks, TickTime(ticks, unit).Unix() == t.Unix()
}

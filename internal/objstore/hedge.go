package objstore

import (
	"context"
	"net/http"
	"sync"
	"time"
)

const (
	minHedgeDelay = 20 * time.Millisecond
	// One read in hedgeShare may be hedged, and at most hedgeBurst in a row.
	hedgeShare = 20
	hedgeBurst = 8
)

// latency follows how long reads wait for their headers, as TCP follows round trips.
type latency struct {
	mu              sync.Mutex
	mean, deviation time.Duration
	debt            int // hedges add hedgeShare, and each answer takes off one
}

func (l *latency) observe(d time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.mean == 0 {
		l.mean, l.deviation = d, d/2
	}
	l.deviation += ((d - l.mean).Abs() - l.deviation) / 16
	l.mean += (d - l.mean) / 16
	l.debt = max(0, l.debt-1)
}

// straggling is the wait that marks a straggler, or 0 before the first answer.
func (l *latency) straggling() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.mean == 0 {
		return 0
	}
	return max(minHedgeDelay, 2*l.mean+4*l.deviation)
}

// allowance is a wait that the link should never need, or unknown before the first answer.
func (l *latency) allowance(least, unknown time.Duration) time.Duration {
	if late := l.straggling(); late > 0 {
		return max(least, 4*late)
	}
	return unknown
}

func (l *latency) affordHedge() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.debt > (hedgeBurst-1)*hedgeShare {
		return false
	}
	l.debt += hedgeShare
	return true
}

// send returns a response's headers, and asks a second time if those of a read are late.
// The race ends there, so that only one body is read into the caller's memory. The caller cancels the request's context.
func (c *client) send(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	traffic := trafficOf(ctx)
	traffic.Requests.Add(1)
	if request.Method != http.MethodGet {
		return c.http.Do(request)
	}
	delay := c.latency.straggling()
	if delay == 0 {
		return c.timed(request)
	}
	first, dropFirst := context.WithCancel(ctx)
	hedged, dropSecond := make(chan *http.Response, 1), make(chan context.CancelFunc, 1)
	timer := time.AfterFunc(delay, func() {
		second, drop := context.WithCancel(ctx)
		dropSecond <- drop
		var response *http.Response
		if c.latency.affordHedge() {
			traffic.Requests.Add(1)
			traffic.Hedges.Add(1)
			if r, err := c.timed(request.WithContext(second)); err == nil {
				if response = r; r.StatusCode/100 != 5 {
					dropFirst()
				}
			}
		}
		hedged <- response
	})
	response, err := c.timed(request.WithContext(first))
	if timer.Stop() {
		return response, err
	}
	if err == nil {
		(<-dropSecond)()
	}
	other := <-hedged
	switch {
	case other == nil:
		return response, err
	case err != nil:
		return other, nil //nolint:nilerr // the second request has made up for the first
	}
	// Both answered at once, and each may have cancelled the other. Reading the body will tell.
	_ = other.Body.Close()
	return response, nil
}

func (c *client) timed(request *http.Request) (*http.Response, error) {
	began := time.Now()
	response, err := c.http.Do(request)
	if err == nil && response.StatusCode/100 != 5 {
		c.latency.observe(time.Since(began))
	}
	return response, err
}

package objstore

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"regexp"
	"strings"
	"time"
)

var (
	errNotS3    = errors.New("the endpoint does not answer as S3 does")
	errNoBucket = errors.New("does not exist")
	errNoUpload = errors.New("the upload was aborted on the server")
	errNoSuchOp = errors.New("the server does not implement the request")
)

// maxDetours bounds how often a call starts over with another region or other credentials.
const maxDetours = 2

var regionName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,63}$`)

type s3Error struct {
	XMLName               xml.Name `xml:"Error"`
	Code, Message, Region string
}

func (e s3Error) Error() string { return fmt.Sprintf("%.300q", e.Code+": "+e.Message) }

func (b *bucket) refusal(c *call, r *http.Response, body io.Reader) error {
	data, err := io.ReadAll(io.LimitReader(body, 64<<10))
	if err != nil {
		return cutShort(err)
	}
	var reply s3Error
	_ = xml.Unmarshal(data, &reply) // a proxy's answer has only its status

	region := cmp.Or(r.Header.Get("X-Amz-Bucket-Region"), reply.Region)
	misdirected := r.StatusCode/100 == 3 || r.StatusCode == http.StatusBadRequest
	if misdirected && region != c.route.region && regionName.MatchString(region) {
		// Only the region's name is taken from the answer, so signed requests go to no host of the server's choosing.
		c.route.moved.Store(&region)
		return detour(c, fmt.Errorf("wrong region: the bucket is in %q, not %q", region, c.route.region))
	}
	switch reply.Code {
	case "NoSuchKey":
		return fs.ErrNotExist
	case "NoSuchUpload":
		return errNoUpload
	case "NoSuchBucket":
		return fmt.Errorf("the bucket %q %w at %s", b.name, errNoBucket, c.route.base.Host)
	case "PermanentRedirect", "AuthorizationHeaderMalformed", "IllegalLocationConstraintException", "InvalidRegion":
		return fmt.Errorf("wrong region or endpoint: the bucket is not served in %q at %s; set its region: %w", c.route.region, c.route.base.Host, reply)
	case "ExpiredToken", "ExpiredTokenException", "TokenRefreshRequired":
		return detour(c, fmt.Errorf("the AWS credentials have expired: %w", reply))
	case "InvalidAccessKeyId", "SignatureDoesNotMatch", "InvalidToken", "InvalidTokenId":
		return detour(c, fmt.Errorf("access is denied: the AWS credentials are wrong or have expired: %w", reply))
	case "RequestTimeTooSkewed":
		return skewError(r)
	case "RequestTimeout", "BadDigest", "IncompleteBody", "SlowDown", "ConditionalRequestConflict", "OperationAborted":
		return transient{reply}
	}
	return b.statusRefusal(c, r.StatusCode, reply)
}

// detour has the configuration read anew for another attempt, and returns err once that has not helped.
func detour(c *call, err error) error {
	if c.detours++; c.detours > maxDetours {
		return err
	}
	c.route.stale.Store(true)
	return errAgain
}

func skewError(r *http.Response) error {
	by := "too far"
	if date, err := http.ParseTime(r.Header.Get("Date")); err == nil {
		by = time.Since(date).Abs().Round(time.Second).String()
	}
	return fmt.Errorf("clock skew: this machine's clock is %s from the server's, which refuses its requests; set the clock", by)
}

func (b *bucket) statusRefusal(c *call, status int, reply s3Error) (err error) {
	switch status {
	case http.StatusPreconditionFailed:
		return fs.ErrExist
	case http.StatusRequestedRangeNotSatisfiable:
		return io.ErrUnexpectedEOF
	case http.StatusConflict: // with a conditional write in flight
		err = transient{statusError(status)}
	case http.StatusNotImplemented:
		err = errNoSuchOp
	case http.StatusForbidden, http.StatusUnauthorized:
		err = ErrDenied
		if reply.Code == "AccessDenied" && c.method == http.MethodGet && c.query == nil && !strings.Contains(reply.Message, "expired") {
			err = ErrDeniedOrMissing
		}
		if b.options.Anonymous {
			err = fmt.Errorf("without credentials, %w", err)
		}
	default:
		if err = statusError(status); reply.Code == "" && !errors.As(err, new(transient)) {
			err = fmt.Errorf("%w: %w", errNotS3, err)
		}
	}
	if reply.Code != "" {
		err = fmt.Errorf("%w: %w", err, reply)
	}
	return err
}

package target

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tensorql/tensorql/internal/column"
)

// address is a URL or a path in the form in which two are compared.
// What servers or systems might read in different ways is refused, not resolved.
type address struct {
	scheme   string // http, https, s3 or file
	host     string // with its port; a bucket; or a path's volume
	segments []string
	query    bool
}

func parse(text string) (a address, err error) {
	scheme, rest, isURL := strings.Cut(text, "://")
	switch a.scheme = strings.ToLower(scheme); {
	case len(text) > column.MaxURLBytes:
		return a, fmt.Errorf("it is longer than %d bytes", column.MaxURLBytes)
	case !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl):
		return a, errors.New("it has a control character, or is not UTF-8")
	case filepath.IsAbs(text):
		return parsePath(text)
	case !isURL:
		return a, errors.New("it is neither an absolute path nor a URL")
	case a.scheme == "s3":
		return parseS3(rest)
	case a.scheme != "http" && a.scheme != "https" && a.scheme != "file":
		return a, errors.New("its scheme is not s3, http, https or file")
	}
	u, err := url.Parse(text)
	switch {
	case err != nil:
		return a, errors.Unwrap(err)
	case u.User != nil:
		return a, errors.New("it has a user name or a password")
	case a.scheme != "file":
		return parseHTTP(u)
	case u.Host != "" || u.RawQuery != "" || u.Fragment != "":
		return a, errors.New("a file URL is file:// and an absolute path, with no host, ? or #")
	}
	return parsePath(filepath.FromSlash(u.Path))
}

func parsePath(path string) (address, error) {
	volume := filepath.VolumeName(path)
	a := address{scheme: "file", host: volume, segments: strings.FieldsFunc(filepath.ToSlash(path[len(volume):]), func(r rune) bool { return r == '/' })}
	if slices.Contains(a.segments, "..") || slices.Contains(a.segments, ".") {
		return a, errDots
	}
	return a, nil
}

// parseS3 takes the key as it stands: % and ? mean nothing in one.
func parseS3(rest string) (address, error) {
	bucket, key, _ := strings.Cut(rest, "/")
	a := address{scheme: "s3", host: bucket, segments: strings.Split(key, "/")}
	switch {
	case !isName(bucket, "._-") || strings.Trim(bucket, ".") == "":
		return a, errors.New("it names no bucket")
	case slices.ContainsFunc(a.segments, climbs):
		return a, errDots
	}
	return a, nil
}

func parseHTTP(u *url.URL) (address, error) {
	if !isName(u.Hostname(), "._-:") {
		return address{}, errors.New("it needs a host, in ASCII")
	}
	port := u.Port()
	if port == "" {
		port = map[string]string{"http": "80", "https": "443"}[u.Scheme]
	}
	a := address{scheme: u.Scheme, host: strings.ToLower(u.Hostname()) + ":" + port, query: u.RawQuery != "" || u.Fragment != ""}
	// The escaped path is what goes to the server.
	for escaped := range strings.SplitSeq(strings.TrimPrefix(u.EscapedPath(), "/"), "/") {
		segment, err := url.PathUnescape(escaped)
		if err != nil {
			return a, err
		}
		if climbs(segment) {
			return a, errDots
		}
		a.segments = append(a.segments, segment)
	}
	return a, nil
}

var errDots = errors.New(`its path has a "." or ".." in it, or a backslash`)

func isName(s, marks string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(marks, r)
	})
}

var escape = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)

// decodeLoosely undoes the escapes that are sound, and leaves any other % alone.
func decodeLoosely(s string) string {
	if !strings.Contains(s, "%") {
		return s
	}
	return escape.ReplaceAllStringFunc(s, func(code string) string {
		b, _ := url.PathUnescape(code)
		return b
	})
}

// climbs reports whether a server might leave a folder on a segment: one that decodes again, splits at a backslash,
// or drops spaces and what follows a semicolon or a NUL.
func climbs(segment string) bool {
	for range 4 {
		decoded := decodeLoosely(segment)
		if decoded != segment {
			segment = decoded
			continue
		}
		return strings.ContainsAny(segment, "\\\x00") || slices.ContainsFunc(strings.Split(segment, "/"), func(part string) bool {
			part, _, _ = strings.Cut(part, ";")
			part = strings.Trim(part, " ")
			return part == "." || part == ".."
		})
	}
	return true
}

// parsePrefix also takes a relative path. A folder counts both under the name given and under its real one.
func parsePrefix(text string) ([]address, error) {
	if text == "" {
		return nil, errors.New("it is empty")
	}
	if !strings.Contains(text, "://") {
		var err error
		if text, err = filepath.Abs(text); err != nil {
			return nil, err
		}
	}
	p, err := parse(text)
	if err != nil {
		return nil, err
	}
	if p.query {
		return nil, errors.New("a prefix ends with its path, and has no ? or #")
	}
	if last := len(p.segments) - 1; last >= 0 && p.segments[last] == "" {
		p.segments = p.segments[:last]
	}
	if p.scheme == "file" {
		if resolved, err := filepath.EvalSymlinks(p.path()); err == nil {
			twin, err := parsePath(resolved)
			return []address{p, twin}, err
		}
	}
	return []address{p}, nil
}

// covers reports whether other is a, or lies under it.
func (a address) covers(other address) bool {
	n := len(a.segments)
	return a.scheme == other.scheme && a.host == other.host && len(other.segments) >= n && slices.Equal(a.segments, other.segments[:n])
}

// path is where a file's address leads.
func (a address) path() string {
	return a.host + string(filepath.Separator) + filepath.Join(a.segments...)
}

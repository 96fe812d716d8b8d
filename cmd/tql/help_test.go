//go:build unix

package main

import (
	"archive/zip"
	"bufio"
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/tensorql/tensorql/internal/s3test"
)

// furnishing makes what the examples speak of. Those without -d get a copy of the demo that has some history.
const furnishing = `
tql demo
tql export "SELECT * LIMIT 3 PER label" -d demo.tql -o "$TQL_DATASET"
tql export "SELECT *" -o photos --format imagefolder
rm photos/metadata.jsonl
tql import photos -d photos.tql
cp -R photos.tql coco.tql
tql copy s3://bucket/photos
tql copy s3://bucket/grocery
tql export "SELECT image, label % 2 AS label" -o both.npz
tql export "SELECT image" -o s3://bucket/shard-000.tar
tql tag v1
tql branch relabel
tql --at relabel "UPDATE SET label = 'Bag' WHERE label = 'Sandal'"
echo "CREATE VIEW dresses AS SELECT * WHERE label = 3; INSERT SELECT * LIMIT 1; INSERT SELECT * LIMIT 2; INSERT SELECT * LIMIT 3" | tql
tql tag v2
echo "SELECT path" > script.tql
echo secret > token
mkdir -p .config/fish/completions
`

// shell runs a line in the sandbox, which is also its home.
func (s sandbox) shell(line string) (*exec.Cmd, *strings.Builder) {
	cmd, log := exec.CommandContext(s.Context(), "bash", "-ec", line), new(strings.Builder)
	if strings.Contains(line, "completion zsh") {
		cmd = exec.CommandContext(s.Context(), "zsh", "-fc", "autoload compinit; compinit -uD; "+line)
	}
	cmd.Dir, cmd.Stderr, cmd.Env = s.dir, log, append(os.Environ(), "HOME="+s.dir, "XDG_CACHE_HOME="+s.path("caches"), "TQL_DATASET=own.tql")
	return cmd, log
}

func (s sandbox) runShell(line string) string {
	s.Helper()
	cmd, log := s.shell(line)
	out, err := cmd.Output()
	if errors.Is(err, exec.ErrNotFound) {
		s.Logf("skipped, for want of its shell: %s", line)
	} else if err != nil || strings.Contains(log.String(), "error") {
		s.Fatalf("%s: %v\n%s", line, err, log)
	}
	return string(out)
}

// runServer stops a server once it has said where it listens, which is on loopback whatever the line asks for.
func (s sandbox) runServer(line string) {
	cmd, log := s.shell("exec " + line + " --listen 127.0.0.1:0")
	out, err := cmd.StdoutPipe()
	s.check(errors.Join(err, cmd.Start()))
	first, _ := bufio.NewReader(out).ReadString('\n')
	if err := errors.Join(cmd.Process.Signal(syscall.SIGTERM), cmd.Wait()); err != nil || !strings.Contains(first, "://127.0.0.1:") {
		s.Fatalf("%s: %v\n%s%s", line, err, first, log)
	}
}

func furnished(t *testing.T) sandbox {
	s, bucket := sandbox{t, t.TempDir()}, s3test.Fake(t)
	s.runShell(furnishing)
	for _, digit := range "123456789" {
		bucket.Put("shard-00"+string(digit)+".tar", bucket.Get("shard-000.tar"))
	}
	arrays, err := zip.OpenReader(s.path("both.npz"))
	s.check(err)
	s.check(errors.Join(os.CopyFS(s.dir, arrays), arrays.Close()))
	var photos bytes.Buffer
	archive := zip.NewWriter(&photos)
	s.check(errors.Join(archive.AddFS(os.DirFS(s.path("photos"))), archive.Close(), os.WriteFile(s.path("more-photos.zip"), photos.Bytes(), 0o644)))

	secure := httptest.NewTLSServer(nil) // for its certificate
	secure.Close()
	key, err := x509.MarshalPKCS8PrivateKey(secure.TLS.Certificates[0].PrivateKey)
	s.check(errors.Join(err, os.WriteFile(s.path("key.pem"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600),
		os.WriteFile(s.path("cert.pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}), 0o600)))
	return s
}

func TestEveryHelpHasExamplesThatWork(t *testing.T) {
	start, example := furnished(t), regexp.MustCompile(`(?m)^    ((?:tql|eval) .*)$`)
	for _, command := range publicCommands(program().Model()) {
		t.Run(command.Name, func(t *testing.T) {
			s := sandbox{t, filepath.Join(t.TempDir(), "copy")}
			s.check(os.CopyFS(s.dir, os.DirFS(start.dir)))
			examples := example.FindAllStringSubmatch(s.runShell(command.FullPath()+" --help"), -1)
			if len(examples) == 0 {
				t.Error("the help has no example")
			}
			for _, match := range examples {
				if command.Name == "serve" || command.Name == "ui" {
					s.runServer(match[1])
				} else {
					s.runShell(match[1])
				}
			}
		})
	}
}

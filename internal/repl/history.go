package repl

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/peterh/liner"
)

const maxHistoryLine = 4000 // liner gives up on a file with a line of over 4096 bytes

// loadHistory reads what it can: a missing or damaged history is no reason not to start.
func (s *Shell) loadHistory() {
	text, err := os.ReadFile(s.History)
	if err != nil {
		return
	}
	if n, err := s.editor.ReadHistory(bytes.NewReader(text)); err == nil && n > 2*liner.HistoryLimit {
		var kept bytes.Buffer
		if _, err := s.editor.WriteHistory(&kept); err == nil {
			_ = os.WriteFile(s.History, kept.Bytes(), 0o600)
		}
	}
}

// remember adds a statement to the history, on one line where that keeps its meaning.
func (s *Shell) remember(lines []string) {
	for _, entry := range historyEntries(lines) {
		if entry = strings.TrimSpace(entry); entry == "" {
			continue
		}
		s.editor.AppendHistory(entry)
		if s.History == "" || len(entry) > maxHistoryLine {
			continue
		}
		if err := appendLine(s.History, entry); err != nil {
			s.Report(fmt.Errorf("the history will not be kept: %w", err))
			s.History = ""
		}
	}
}

func historyEntries(lines []string) []string {
	for i, line := range lines {
		if i < len(lines)-1 && (strings.Contains(line, "--") || strings.Count(line, "'")%2 == 1) {
			return lines
		}
	}
	return []string{strings.Join(lines, " ")}
}

// appendLine adds to the file, so that sessions side by side lose none of each other's lines.
func appendLine(path, line string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteString(line + "\n")
	return errors.Join(err, f.Close())
}

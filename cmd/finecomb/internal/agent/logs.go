package agent

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// logFiles are what is kept of one agent. They hold source code, so only the user may read them.
type logFiles struct {
	// prefix is the path of each, without its extension.
	prefix         string
	events, stderr *os.File
}

func createLogs(prefix, prompt string) (*logFiles, error) {
	if err := os.MkdirAll(filepath.Dir(prefix), 0o700); err != nil {
		return nil, err
	}
	if err := os.WriteFile(prefix+".prompt", []byte(prompt), 0o600); err != nil {
		return nil, err
	}
	const flags = os.O_CREATE | os.O_WRONLY | os.O_TRUNC
	events, err := os.OpenFile(prefix+".jsonl", flags, 0o600)
	if err != nil {
		return nil, err
	}
	stderr, err := os.OpenFile(prefix+".stderr", flags, 0o600)
	if err != nil {
		_ = events.Close()
		return nil, err
	}
	return &logFiles{prefix: prefix, events: events, stderr: stderr}, nil
}

// writePID is only a help to a person who wants to stop one agent, so it may fail.
func (f *logFiles) writePID(pid int) {
	_ = os.WriteFile(f.prefix+".pid", fmt.Appendln(nil, pid), 0o600)
}

// lastErrorLine returns the last line of standard error, or "" if that cannot be read.
func (f *logFiles) lastErrorLine() string {
	data, _ := os.ReadFile(f.prefix + ".stderr")
	text := strings.TrimSpace(string(data))
	return text[strings.LastIndexByte(text, '\n')+1:]
}

func (f *logFiles) close() {
	_ = f.events.Close()
	_ = f.stderr.Close()
	_ = os.Remove(f.prefix + ".pid")
}

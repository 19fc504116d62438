package gitrepo

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/rogpeppe/go-internal/robustio"
)

// The cache's file is worth loading for a scan of manyFiles, or for one largeFile.
const (
	manyFiles = 100
	largeFile = 2 << 20
)

// A stamp identifies one version of a file on disk. No program can set ctime, so
// every later edit changes it. The zero stamp identifies nothing.
type stamp struct {
	size, mtime, ctime int64
	inode              uint64
}

// settled reports whether the file was so old at the given time that a further
// edit could not fall in the same tick of the file system's clock.
func (s stamp) settled(at time.Time) bool {
	tick := 100 * time.Millisecond
	if s.ctime%int64(10*time.Millisecond) == 0 { // a coarse clock; FAT's ticks every two seconds
		tick = 3 * time.Second
	}
	return s.ctime != 0 && max(s.mtime, s.ctime) < at.Add(-tick).UnixNano()
}

// A record describes the blob that the index has for a path. It says nothing
// that configuration or attributes could change.
type record struct {
	blob  string
	shape shape
	stamp stamp // of a file that held exactly the blob's bytes, if one was seen
}

// A cache spares a scan from reading unchanged files. Any trouble with its file
// is only a miss.
type cache struct {
	file string
	once sync.Once

	mu      sync.RWMutex
	records map[string]record // by path
	loaded  bool
	changed bool
}

func (c *cache) get(e entry) (record, bool) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	r, ok := c.records[e.path]
	return r, ok && r.blob == e.blob
}

func (c *cache) put(path string, r record) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.records == nil {
		c.records = make(map[string]record)
	}
	if c.records[path] != r {
		// Both strings are slices of a listing of the whole index, which they would keep alive.
		r.blob = strings.Clone(r.blob)
		c.records[strings.Clone(path)] = r
		c.changed = true
	}
}

// load adds the records of the file, once, to those in memory.
func (c *cache) load() {
	c.once.Do(func() {
		records := decodeRecords(readCache(c.file))
		c.mu.Lock()
		defer c.mu.Unlock()
		c.changed = false
		for path, r := range c.records {
			c.changed = c.changed || records[path] != r
			records[path] = r
		}
		c.records = records
		c.loaded = true
	})
}

// save writes the records of tracked paths, if there is news. A cache that was
// never loaded knows too little to replace the file.
func (c *cache) save(tracked func(path string) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.loaded || !c.changed {
		return
	}
	c.changed = false
	maps.DeleteFunc(c.records, func(path string, _ record) bool { return !tracked(path) })

	writeCache(c.file, encodeRecords(c.records))
}

// writeCache adds a checksum, which exposes a file that a crash left incomplete, so it needs no sync.
func writeCache(file string, data []byte) {
	dir := filepath.Dir(file)
	_ = os.Mkdir(dir, 0o777) // if it matters, the next call fails
	temp, err := os.CreateTemp(dir, filepath.Base(file)+"-*")
	if err != nil {
		return
	}
	data = append(data, thisBuild()...)
	_, err = temp.Write(binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data)))
	if temp.Close() != nil || err != nil || robustio.Rename(temp.Name(), file) != nil {
		os.Remove(temp.Name())
	}
}

// readCache returns what writeCache was given, or nothing if that is damaged or another build's.
func readCache(file string) []byte {
	data, _ := os.ReadFile(file)
	end := len(data) - crc32.Size
	if end < 0 || crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return nil
	}
	data, ours := bytes.CutSuffix(data[:end], thisBuild())
	if !ours {
		return nil
	}
	return data
}

// The file is cacheHeader and the records. A record is a path
// and a blob id, each ended by a NUL, and then recordNumbers 64-bit numbers.
const (
	cacheHeader   = "finecomb scan cache 1\n"
	recordNumbers = 7
	typicalRecord = 160 // bytes
)

func encodeRecords(records map[string]record) []byte {
	data := append(make([]byte, 0, len(records)*typicalRecord), cacheHeader...)
	for path, r := range records {
		data = append(append(data, path...), 0)
		data = append(append(data, r.blob...), 0)
		var isBinary int64
		if r.shape.binary {
			isBinary = 1
		}
		for _, n := range [recordNumbers]int64{
			r.shape.size, int64(r.shape.lines), isBinary,
			r.stamp.size, r.stamp.mtime, r.stamp.ctime, int64(r.stamp.inode),
		} {
			data = binary.LittleEndian.AppendUint64(data, uint64(n))
		}
	}
	return data
}

// decodeRecords returns an empty map for data that is damaged or in another format.
func decodeRecords(data []byte) map[string]record {
	records := make(map[string]record, len(data)/typicalRecord)
	rest, ok := strings.CutPrefix(string(data), cacheHeader)
	for ok && rest != "" {
		var path, blob string
		path, rest, _ = strings.Cut(rest, "\x00")
		blob, rest, _ = strings.Cut(rest, "\x00")
		var n [recordNumbers]int64
		if len(rest) < 8*len(n) {
			return map[string]record{}
		}
		for i := range n {
			n[i] = int64(binary.LittleEndian.Uint64([]byte(rest[:8])))
			rest = rest[8:]
		}
		records[path] = record{
			blob:  blob,
			shape: shape{size: n[0], lines: int(n[1]), binary: n[2] != 0},
			stamp: stamp{size: n[3], mtime: n[4], ctime: n[5], inode: uint64(n[6])},
		}
	}
	return records
}

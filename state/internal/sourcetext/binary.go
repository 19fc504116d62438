package sourcetext

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/finecomb/finecomb/state/internal/lines"
)

// HeadBytes is how much of a file's start shows whether it is binary.
const HeadBytes = 8192

var binaryExtensions = strings.Fields(`
	.png .jpg .jpeg .gif .webp .avif .heic .bmp .ico .icns .tif .tiff .psd .pdf
	.mp3 .mp4 .m4a .mov .avi .mkv .webm .wav .ogg .flac .ttf .otf .eot .woff .woff2
	.zip .gz .tgz .bz2 .xz .zst .7z .rar .tar .jar .war .whl .apk .docx .xlsx .pptx
	.exe .dll .so .dylib .a .o .class .pyc .wasm .bin .db .sqlite .parquet .lockb`)

// HasBinaryName reports whether a file is named as an image, an archive or the like.
func HasBinaryName(file string) bool {
	return slices.Contains(binaryExtensions, strings.ToLower(path.Ext(file)))
}

// IsBinary reports whether a file has no text to show. git says so of any file
// with a NUL near its start. That takes in UTF-16, and source with a NUL in a
// string, so the name or the other bytes must agree. data may be cut to [HeadBytes].
func IsBinary(file string, data []byte, encoding string) bool {
	head := data[:min(len(data), HeadBytes)]
	if !lines.Binary(head) {
		return false
	}
	if HasBinaryName(file) {
		return true
	}
	if from := encodingOf(head, encoding); from != nil {
		if decoded, err := from.NewDecoder().Bytes(head); err == nil && !looksLikeData(decoded) {
			return false
		}
	}
	return looksLikeData(head)
}

// looksLikeData spots the padding of structured data, and the noise of compressed data.
func looksLikeData(head []byte) bool {
	const padding, noisePercent = "\x00\x00\x00\x00", 10
	if bytes.Contains(head, []byte(padding)) {
		return true
	}
	var noise, total int
	for _, r := range string(head) {
		isControl := r < ' ' && !strings.ContainsRune("\x00\t\n\v\f\r\x1b", r)
		if isControl || r == utf8.RuneError {
			noise++
		}
		total++
	}
	return noise*100 > total*noisePercent
}

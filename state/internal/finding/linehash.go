package finding

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"

	"golang.org/x/text/encoding/unicode"
)

// GitHub's upload action hashes each line of a file, and warns of a SARIF result
// whose primaryLocationLineHash is not that of its line. These are its constants.
const (
	hashedUnits = 100
	hashBase    = 37
	endOfFile   = 0xffff
)

// lineHashes returns the primaryLocationLineHash of a file's first lines. It is a
// polynomial of the UTF-16 units from the line's start on, without spaces and tabs,
// and a number that tells apart the lines that have the same.
func lineHashes(data []byte, count int) []string {
	text, _ := unicode.UTF8.NewDecoder().Bytes(data) // it replaces what is not UTF-8, as Node.js does
	squeezed := strings.NewReplacer("\r\n", "\n", "\r", "\n", " ", "", "\t", "").Replace(string(text))
	units := append(utf16.Encode([]rune(squeezed)), endOfFile)
	padded := slices.Concat(units, make([]uint16, hashedUnits))

	var hashes []string
	seen := map[uint64]int{}
	for start := 0; start < len(units) && len(hashes) < count; start++ {
		if start > 0 && units[start-1] != '\n' {
			continue
		}
		var hash uint64
		for _, unit := range padded[start : start+hashedUnits] {
			hash = hash*hashBase + uint64(unit)
		}
		seen[hash]++
		hashes = append(hashes, fmt.Sprintf("%x:%d", hash, seen[hash]))
	}
	return hashes
}

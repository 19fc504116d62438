// Package plural writes a number with the English words that agree with it.
package plural

import "fmt"

// Count returns "1 file" or "2 files".
func Count(n int, noun string) string { return Of(n, noun, noun+"s") }

// Of is Count for words that differ by more than an s, as in "1 file has" and "2 files have".
func Of(n int, one, many string) string {
	if n == 1 {
		return fmt.Sprint(n, " ", one)
	}
	return fmt.Sprint(n, " ", many)
}

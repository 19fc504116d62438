package outline_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/finecomb/finecomb/state/internal/gitrepo"
	"github.com/finecomb/finecomb/state/internal/gittest"
	"github.com/finecomb/finecomb/state/internal/lines"
	"github.com/finecomb/finecomb/state/internal/outline"
)

// Each case wants "name from-to" for every definition, in order.
var cases = []struct{ path, text, want string }{
	{"cart.go", `package shop

// Total adds up.
func (c *Cart[T]) Total() int {
	query := ` + "`" + `
select 1
` + "`" + `
retry:
	return 0
}

func one() int { return 1 }

var table = map[int]int{
	1: 2,
}

type Cart struct {
	n int
}
`, "Total 3-10, one 12-12, Cart 18-20"},
	{"cart.c", `/* The total. */
static struct sum *cart_total(struct cart *c,
                              int tax)
{
#ifdef DEBUG
  log();
#endif
out:
  return 0;
}

int cart_size(void);

struct cart {
  int n;
};
`, "cart_total 1-10, cart_size 12-12, cart 14-16"},
	{"cart.py", `class Cart:
    @property
    def total(
        self,
    ) -> int:
        def price(item):
            return 1

        return 2

    @retry(
        3,
    )
    async def save(self):
        pass

LIMIT = 3
`, "Cart 1-15, total 2-9, price 6-7, save 14-15"},
	{"cart.ts", `export class Cart<T> {
  async total(tax: number): Promise<number> {
    if (tax) {
      notify(tax)
    }
  }
  #clear = () => {
    this.items = []
  }
}
export const build = <T>(
  items: T[]
): Cart<T> => {
  const size = items.length
}
export default function* walk() {
}
type Price = number
it('adds', () => {
  expect(1)
})
`, "Cart 1-10, total 2-6, clear 7-9, build 11-15, walk 16-17, Price 18-18,  19-21"},
	{"Cart.java", `public class Cart {
    @Override
    public List<Item> items(int from) {
        return all;
    }
}
`, "Cart 1-6, items 2-5"},
	{"cart.rs", "pub(crate) fn total<T>(a: T) -> u8 {\n    0\n}\n", "total 1-3"},
	{"windows.go", "\ufefffunc A() {\r\n\tb()\r\n}\r\n", "A 1-3"},
	{"notes.txt", "func A() {\n}\n", ""},
	// The repository's attributes outrank the extension.
	{"script.tool", "def run():\n    pass\n", "run 1-2"},
	{"hidden.go", "func A() {\n}\n", ""},
}

func TestOutlines(t *testing.T) {
	git := gittest.New(t)
	git.Write(".gitattributes", "*.tool diff=python\nhidden.go -diff\n")
	commit := git.Commit("Start")
	repo, err := gitrepo.Open(t.Context(), git.Dir)
	if err != nil {
		t.Fatal(err)
	}
	var paths []string
	for _, c := range cases {
		paths = append(paths, c.path)
	}
	drivers, err := repo.DriversAt(t.Context(), commit, paths)
	if err != nil {
		t.Fatal(err)
	}
	var files []outline.File
	for _, c := range cases {
		files = append(files, outline.File{Driver: drivers[c.path], Lines: lines.Split([]byte(c.text))})
	}
	outlines, err := outline.Of(t.Context(), repo, files)
	if err != nil {
		t.Fatal(err)
	}
	for i, c := range cases {
		if got := describe(outlines[i]); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.path, got, c.want)
		}
	}

	python := outlines[slices.Index(paths, "cart.py")]
	for line, want := range map[int]string{7: "price 6-7, total 2-9, Cart 1-15", 9: "total 2-9, Cart 1-15", 17: ""} {
		if got := describe(python.Enclosing(line)); got != want {
			t.Errorf("line %d is in %q, want %q", line, got, want)
		}
	}
}

func describe(definitions []outline.Definition) string {
	var parts []string
	for _, d := range definitions {
		parts = append(parts, fmt.Sprintf("%s %d-%d", outline.Name(d.Header), d.From, d.To))
	}
	return strings.Join(parts, ", ")
}

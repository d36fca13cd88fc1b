// cause: quadratic. Each start tag searches the growing stack of open elements; fixed, a count for each name.
// After https://github.com/EmilStenstrom/justhtml/pull/72
package main

import (
	"fmt"
	"os"
	"strings"
)

type element struct {
	name     string
	children int
}

type builder struct {
	stack []*element
	open  map[string]int
	fixed bool
}

func (b *builder) inScope(name string) bool {
	if b.fixed {
		return b.open[name] > 0
	}
	for i := len(b.stack) - 1; i >= 0; i-- { // HERE
		if b.stack[i].name == name { // HERE
			return true
		}
	}
	return false
}

func (b *builder) closeUpTo(name string) {
	for done := false; !done; {
		top := b.stack[len(b.stack)-1]
		b.stack = b.stack[:len(b.stack)-1]
		b.open[top.name]--
		done = top.name == name
	}
}

func main() {
	var page strings.Builder
	for i := 0; i < 40000; i++ {
		fmt.Fprintf(&page, "<div><p>reply %d<span>by user%d", i, i%311)
	}
	b := builder{[]*element{{name: "body"}}, map[string]int{}, len(os.Args) > 1 && os.Args[1] == "fixed"}
	text := 0
	for _, token := range strings.Split(page.String(), "<")[1:] {
		name, rest, _ := strings.Cut(token, ">")
		if name != "span" && b.inScope("p") {
			b.closeUpTo("p")
		}
		b.stack[len(b.stack)-1].children++
		b.stack = append(b.stack, &element{name: name})
		b.open[name]++
		text += len(rest)
	}
	fmt.Println("depth", len(b.stack), "text", text)
}

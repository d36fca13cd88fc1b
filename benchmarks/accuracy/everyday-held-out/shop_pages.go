// cause: repeated-work. The layout is parsed again for every page that is rendered; fixed, on first use.
// After https://github.com/petaki/inertia-go/issues/8
package main

import (
	"fmt"
	"hash/crc32"
	"html/template"
	"io"
	"log"
	"os"
)

const layout = `<!doctype html>
<html lang="en"><head><meta charset="utf-8"><title>{{.Title}} | Corner shop</title>
<link rel="stylesheet" href="/assets/shop.css"></head>
<body><nav><a href="/">Home</a> <a href="/offers">Offers</a>
{{if .User}}<a href="/account">{{.User}}</a>{{else}}<a href="/login">Sign in</a>{{end}}</nav>
<main><h1>{{.Title}}</h1>
{{if gt .Stock 0}}<form method="post" action="/basket/{{.ID}}"><button>Add to basket</button></form>
{{else}}<p class="notice">{{.Title}} is sold out. <a href="/notify/{{.ID}}">Tell me when it is back</a></p>{{end}}
</main><footer><a href="/terms">Terms</a> <a href="/contact">Contact</a></footer></body></html>`

type Page struct {
	ID, Stock   int
	Title, User string
}

type Renderer struct {
	keep   bool
	parsed *template.Template
}

func (r *Renderer) Render(w io.Writer, page Page) error {
	view := r.parsed
	if view == nil {
		view = template.Must(template.New("layout").Parse(layout)) // HERE
		if r.keep {
			r.parsed = view
		}
	}
	// The first execution of a parsed template also works out its escaping.
	return view.Execute(w, page) // HERE
}

func main() {
	renderer := Renderer{keep: len(os.Args) > 1 && os.Args[1] == "fixed"}
	users := []string{"", "ada", "", "li & co"}
	sum := crc32.NewIEEE()
	for id := 0; id < 22000; id++ {
		page := Page{ID: id, Stock: id % 9, Title: fmt.Sprintf("Article %d", id), User: users[id%4]}
		if err := renderer.Render(sum, page); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Printf("%08x\n", sum.Sum32())
}

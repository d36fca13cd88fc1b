// cause: none. Files are sorted by size once, so that only neighbours need comparing.
// After the first step of the tool in https://github.com/pauldreik/rdfind/issues/113
package main

import (
	"fmt"
	"math/rand"
	"sort"
)

type file struct {
	size, inode int
}

func main() {
	random := rand.New(rand.NewSource(9))
	files := make([]file, 3000000)
	for i := range files {
		files[i] = file{int(random.ExpFloat64() * 4e7), i}
	}
	sort.Slice(files, func(a, b int) bool { return files[a].size < files[b].size })
	candidates, bytes := 0, 0
	for i := 1; i < len(files); i++ {
		if files[i].size == files[i-1].size {
			candidates++
			bytes += files[i].size
		}
	}
	fmt.Println(candidates, "candidates,", bytes, "bytes")
}

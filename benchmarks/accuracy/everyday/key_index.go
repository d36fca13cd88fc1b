// cause: none. Keys are collected, sorted once, and then searched by halving.
// A look-alike of the sorted keys in https://github.com/recoilme/slowpoke/issues/5
package main

import (
	"fmt"
	"math/rand"
	"sort"
	"strconv"
)

type Index struct{ keys []string }

func NewIndex(keys []string) *Index {
	sort.Strings(keys)
	return &Index{keys}
}

func (index *Index) CountPrefix(prefix string) int {
	return sort.SearchStrings(index.keys, prefix+"\xff") - sort.SearchStrings(index.keys, prefix)
}

func main() {
	random := rand.New(rand.NewSource(7))
	tables := []string{"post:", "user:", "tag:", "vote:"}
	keys := make([]string, 1500000)
	for i := range keys {
		keys[i] = tables[random.Intn(len(tables))] + strconv.FormatInt(random.Int63n(1<<40), 36)
	}
	index := NewIndex(keys)
	for _, table := range tables {
		fmt.Println(table, index.CountPrefix(table), index.CountPrefix(table+"a"))
	}
}

// cause: serial-phase. Units are indexed by two workers, then finished by one; fixed, by both.
// After https://github.com/sourcegraph/scip-clang/issues/139
package main

import (
	"fmt"
	"os"
	"sort"
	"sync"
)

func index(unit int) []int {
	symbols := make([]int, 20000)
	state := uint32(unit + 1)
	for i := range symbols {
		for round := 0; round < 12; round++ {
			state ^= state << 13
			state ^= state >> 17
			state ^= state << 5
		}
		symbols[i] = int(state % 50000)
	}
	return symbols
}

func distinct(symbols []int) []int {
	sort.Ints(symbols) // HERE
	kept := symbols[:1]
	for _, symbol := range symbols {
		if symbol != kept[len(kept)-1] {
			kept = append(kept, symbol)
		}
	}
	return kept
}

func inParallel(count int, work func(int)) {
	var group sync.WaitGroup
	for worker := 0; worker < 2; worker++ {
		group.Add(1)
		go func(first int) {
			defer group.Done()
			for i := first; i < count; i += 2 {
				work(i)
			}
		}(worker)
	}
	group.Wait()
}

func main() {
	units := make([][]int, 300)
	inParallel(len(units), func(i int) { units[i] = index(i) })
	if len(os.Args) > 1 && os.Args[1] == "fixed" {
		inParallel(len(units), func(i int) { units[i] = distinct(units[i]) })
	} else {
		for i := range units {
			units[i] = distinct(units[i]) // HERE
		}
	}
	total := 0
	for _, symbols := range units {
		total += len(symbols)
	}
	fmt.Println(total, "symbols")
}

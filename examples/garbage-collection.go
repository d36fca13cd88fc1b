// cause: garbage-collection. Each request gets a new buffer, and every collection has a large index to mark. The fix
// keeps one buffer. The healthy form allocates for each request too, but little beside the work that it does.
package main

import (
	"fmt"
	"os"
)

type entry struct {
	next  *entry
	value int
}

var buffer []*entry

func serve(index []*entry, requests, size, steps int, reuse bool) int {
	total := 0
	for request := 0; request < requests; request++ {
		if buffer == nil || !reuse {
			buffer = make([]*entry, size) // HERE
		}
		buffer[request%size] = index[request%len(index)]
		for step := 0; step < steps; step++ {
			total = total*31 + buffer[request%size].value
		}
	}
	return total
}

func main() {
	index := make([]*entry, 200000)
	for i := range index {
		index[i] = &entry{index[i/2], i}
	}
	switch form := append(os.Args, "slow")[1]; form {
	case "slow", "fixed":
		fmt.Println(serve(index, 300000, 512, 1, form == "fixed"))
	case "healthy":
		fmt.Println(serve(index, 300000, 4, 2500, false))
	default:
		fmt.Fprintln(os.Stderr, "usage: garbage-collection [slow|fixed|healthy]")
		os.Exit(2)
	}
}

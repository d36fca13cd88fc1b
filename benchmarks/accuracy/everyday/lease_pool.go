// cause: quadratic. Each lease looks for a free address from the start of the pool; fixed, from a remembered place.
// After https://github.com/nanovms/nanos/pull/1694
package main

import (
	"fmt"
	"math/rand"
	"os"
)

type Pool struct {
	owners   []int32
	lowest   int
	remember bool
}

func (p *Pool) Lease(client int32) int {
	start := 0
	if p.remember {
		start = p.lowest
	}
	for address := start; address < len(p.owners); address++ { // HERE
		if p.owners[address] == 0 { // HERE
			p.owners[address] = client
			p.lowest = address + 1
			return address
		}
	}
	panic("the pool is exhausted")
}

func (p *Pool) Release(address int) {
	p.owners[address] = 0
	if address < p.lowest {
		p.lowest = address
	}
}

func main() {
	pool := &Pool{owners: make([]int32, 1<<18), remember: len(os.Args) > 1 && os.Args[1] == "fixed"}
	random := rand.New(rand.NewSource(2))
	var active []int
	checksum := 0
	for client := int32(1); client <= 85000; client++ {
		address := pool.Lease(client) // HERE
		active = append(active, address)
		checksum = (checksum*31 + address) % 1000003
		if random.Intn(50) == 0 {
			leaving := random.Intn(len(active))
			pool.Release(active[leaving])
			active[leaving] = active[len(active)-1]
			active = active[:len(active)-1]
		}
	}
	fmt.Println(len(active), "leases", checksum)
}

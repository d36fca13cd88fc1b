// cause: load-imbalance. Files are shared out by count, and the large ones come first; fixed, by size.
// After https://github.com/Lightning-AI/pytorch-lightning/pull/18907
package main

import (
	"fmt"
	"math/rand"
	"os"
	"sync"
)

type File struct {
	data   []byte
	sketch [32]uint32
}

func (f *File) fingerprint() {
	var window uint32
	for _, b := range f.data { // HERE
		window = window<<6 ^ uint32(b)
		for i := range f.sketch { // HERE
			if h := (window ^ uint32(i)*0x9e3779b9) * 0x85ebca6b; h > f.sketch[i] { // HERE
				f.sketch[i] = h
			}
		}
	}
}

func assign(files []*File, bySize bool) (shares [2][]*File) {
	var load [2]int
	for i, file := range files {
		worker := i * 2 / len(files) // HERE
		if bySize && load[1-worker] < load[worker] {
			worker = 1 - worker
		}
		shares[worker] = append(shares[worker], file)
		load[worker] += len(file.data)
	}
	return shares
}

func main() {
	random := rand.New(rand.NewSource(6))
	files := make([]*File, 160)
	for i := range files {
		files[i] = &File{data: make([]byte, 12000000/(i+1))}
		random.Read(files[i].data)
	}
	var done sync.WaitGroup
	for _, share := range assign(files, len(os.Args) > 1 && os.Args[1] == "fixed") {
		done.Add(1)
		go func(share []*File) {
			defer done.Done()
			for _, file := range share {
				file.fingerprint() // HERE
			}
		}(share)
	}
	done.Wait()
	var digest uint32
	for i, file := range files {
		digest = digest*31 + file.sketch[i%32]
	}
	fmt.Printf("%d files, %08x\n", len(files), digest)
}

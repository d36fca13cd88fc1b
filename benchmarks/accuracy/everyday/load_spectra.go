// cause: serial-phase. Spectra are decoded by two workers, then all peaks are sorted by one; fixed, by both.
// After https://github.com/metaspace2020/metaspace/pull/1786
package main

import (
	"fmt"
	"math"
	"math/rand"
	"os"
	"sort"
	"sync"
)

type Peak struct {
	Mass  float64
	Pixel int
}

func onBothHalves(peaks []Peak, work func(half int, peaks []Peak)) {
	var workers sync.WaitGroup
	for half, part := range [][]Peak{peaks[:len(peaks)/2], peaks[len(peaks)/2:]} {
		workers.Add(1)
		go func(half int, part []Peak) {
			defer workers.Done()
			work(half, part)
		}(half, part)
	}
	workers.Wait()
}

func decode(half int, peaks []Peak) {
	detector := rand.New(rand.NewSource(int64(half)))
	for i := range peaks {
		flight := 10 + 30*detector.Float64()
		for scan := 0; scan < 16; scan++ {
			flight += detector.NormFloat64() / 1000
		}
		peaks[i] = Peak{0.6*math.Pow(flight, 2.003) + math.Log(flight), (half*len(peaks) + i) / 500}
	}
}

func sortByMass(peaks []Peak) {
	sort.SliceStable(peaks, func(i, j int) bool { return peaks[i].Mass < peaks[j].Mass }) // HERE
}

func merge(a, b []Peak) []Peak {
	merged := make([]Peak, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		if b[0].Mass < a[0].Mass {
			merged, b = append(merged, b[0]), b[1:]
		} else {
			merged, a = append(merged, a[0]), a[1:]
		}
	}
	return append(append(merged, a...), b...)
}

func main() {
	peaks := make([]Peak, 800000)
	onBothHalves(peaks, decode)
	if len(os.Args) > 1 && os.Args[1] == "fixed" {
		onBothHalves(peaks, func(_ int, part []Peak) { sortByMass(part) })
		peaks = merge(peaks[:len(peaks)/2], peaks[len(peaks)/2:])
	} else {
		sortByMass(peaks) // HERE
	}
	for at := 0; at < len(peaks); at += len(peaks) / 8 {
		fmt.Printf("segment from %.6f, pixel %d\n", peaks[at].Mass, peaks[at].Pixel)
	}
}

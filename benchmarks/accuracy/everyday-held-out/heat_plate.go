// cause: none. A large grid is copied once to make a second buffer, and the two are then swapped at each step.
// After the fix in https://github.com/fox0430/celina/pull/222
package main

import "fmt"

const side = 3600

type Plate []float32

func newPlate() Plate {
	plate := make(Plate, side*side)
	for i := range plate {
		plate[i] = 20
		if (i/side/30+i%side/50)%4 == 0 {
			plate[i] = 180
		}
	}
	return plate
}

func (p Plate) diffuseInto(next Plate) {
	for y := 1; y < side-1; y++ {
		for i := y*side + 1; i < (y+1)*side-1; i++ {
			next[i] = 0.2 * (p[i] + p[i-1] + p[i+1] + p[i-side] + p[i+side])
		}
	}
}

func main() {
	current := newPlate()
	next := make(Plate, len(current))
	copy(next, current) // the edges keep their temperature
	for step := 0; step < 55; step++ {
		current.diffuseInto(next)
		current, next = next, current
	}
	hot := 0
	for _, degrees := range current {
		if degrees > 120 {
			hot++
		}
	}
	fmt.Println(hot, "cells are still hot")
}

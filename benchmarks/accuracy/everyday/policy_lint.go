// cause: garbage-collection. Short-lived scopes make the collector mark the rules again and again; fixed, one scope.
// After https://github.com/open-policy-agent/regal/issues/496
package main

import (
	"fmt"
	"os"
)

type node struct {
	kind        int
	left, right *node
}

type scope struct {
	bound []*node
}

func parse(depth, seed int) *node {
	if depth == 0 {
		return &node{kind: seed % 7}
	}
	return &node{seed % 7, parse(depth-1, seed*3%1009), parse(depth-1, (seed*5+1)%1009)}
}

func (s *scope) bind(n *node, kind int) {
	if n == nil {
		return
	}
	if n.kind == kind {
		s.bound = append(s.bound, n)
	}
	s.bind(n.left, kind)
	s.bind(n.right, kind)
}

func main() {
	fixed := len(os.Args) > 1 && os.Args[1] == "fixed"
	rules := make([]*node, 20000)
	for i := range rules {
		rules[i] = parse(3, i)
	}
	var current *scope
	violations := 0
	for check := 0; check < 28; check++ {
		for _, rule := range rules {
			if fixed && current != nil {
				current.bound = current.bound[:0]
			} else {
				current = &scope{make([]*node, 0, 128)} // HERE
			}
			current.bind(rule, check%7)
			if len(current.bound) > 3 {
				violations++
			}
		}
	}
	fmt.Println(violations, "violations")
}

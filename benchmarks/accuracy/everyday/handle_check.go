// cause: none. A pattern is compiled once and checks one short field of each record.
// After the fix of https://github.com/bluesky-social/indigo/pull/510
package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
)

var handle = regexp.MustCompile(`^[a-z][a-z0-9]*$`)

type post struct {
	Author string
	Text   string
	Likes  int
}

func main() {
	digest := sha256.New()
	valid, words := 0, 0
	for n := 0; n < 250000; n++ {
		line := fmt.Sprintf(`{"Author":"%x","Text":"walked %d steps along the shore before the rain came","Likes":%d}`,
			n*7919%65536, n, n%40)
		var p post
		if json.Unmarshal([]byte(line), &p) != nil || !handle.MatchString(p.Author) {
			continue
		}
		valid++
		words += len(strings.Fields(p.Text))
		digest.Write([]byte(p.Text))
	}
	fmt.Printf("%d %d %x\n", valid, words, digest.Sum(nil)[:8])
}

// cause: repeated-work. A pattern is compiled for every line; fixed, once.
// After https://github.com/mondoohq/mql/pull/9861
package main

import (
	"bufio"
	"fmt"
	"os"
	"regexp"
	"strings"
)

const flagsPattern = `^([a-z]+[0-9]+): flags=([0-9a-f]{1,8})<([A-Z,]+)>`

var shared *regexp.Regexp

func flags(line string) []string {
	pattern := shared
	if pattern == nil {
		pattern = regexp.MustCompile(flagsPattern) // HERE
	}
	if match := pattern.FindStringSubmatch(line); match != nil {
		return strings.Split(match[3], ",")
	}
	return nil
}

func main() {
	if len(os.Args) > 1 && os.Args[1] == "fixed" {
		shared = regexp.MustCompile(flagsPattern)
	}
	states := []string{"UP,BROADCAST,RUNNING", "UP,LOOPBACK", "BROADCAST,MULTICAST"}
	var dump strings.Builder
	for i := 0; i < 35000; i++ {
		fmt.Fprintf(&dump, "veth%d: flags=%x<%s> mtu 1500\n\tether 02:00:%04x\n", i, 0x8000+i%99, states[i%3], i)
	}
	counts := map[string]int{}
	for lines := bufio.NewScanner(strings.NewReader(dump.String())); lines.Scan(); {
		for _, flag := range flags(lines.Text()) {
			counts[flag]++
		}
	}
	fmt.Println(counts)
}

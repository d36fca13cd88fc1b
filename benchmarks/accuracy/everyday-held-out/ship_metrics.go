// cause: garbage-collection repeated-work. Each batch gets a new compressor with large tables; fixed, one is reused.
// After https://github.com/Azure/adx-mon/pull/1149
package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"log"
	"os"
)

type Shipper struct {
	reuse  bool
	zipper *gzip.Writer
	sent   int
}

func (s *Shipper) Ship(batch []byte) error {
	var body bytes.Buffer
	if s.reuse && s.zipper != nil {
		s.zipper.Reset(&body)
	} else {
		s.zipper = gzip.NewWriter(&body) // HERE
	}
	if _, err := s.zipper.Write(batch); err != nil { // HERE
		return err
	}
	if err := s.zipper.Close(); err != nil {
		return err
	}
	s.sent += body.Len()
	return nil
}

func scrape(tick int) []byte {
	var batch bytes.Buffer
	for i, name := range []string{"cpu_seconds", "memory_bytes", "open_files"} {
		fmt.Fprintf(&batch, "%s{host=\"node%d\"} %d %d\n", name, tick%40, tick*(i+3)%9973, 1700000000+tick)
	}
	return batch.Bytes()
}

func main() {
	shipper := Shipper{reuse: len(os.Args) > 1 && os.Args[1] == "fixed"}
	for tick := 0; tick < 4000; tick++ {
		if err := shipper.Ship(scrape(tick)); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(shipper.sent, "bytes sent")
}

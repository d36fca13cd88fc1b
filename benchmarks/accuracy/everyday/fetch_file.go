// cause: round-trips. Each block of a download is asked for and awaited alone; fixed, 64 requests go together.
// After https://github.com/h4sh5/sshoq/pull/61
package main

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand"
	"net"
	"os"
)

const blockSize, blocks = 512, 64000

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func serve(listener net.Listener, file []byte) {
	conn, err := listener.Accept()
	check(err)
	in, out := bufio.NewReader(conn), bufio.NewWriterSize(conn, 1<<16)
	request := make([]byte, 4)
	for {
		if _, err := io.ReadFull(in, request); err != nil { // HERE
			return
		}
		out.Write(file[binary.BigEndian.Uint32(request):][:blockSize])
		if in.Buffered() == 0 {
			check(out.Flush()) // HERE
		}
	}
}

func main() {
	window := 1
	if len(os.Args) > 1 && os.Args[1] == "fixed" {
		window = 64
	}
	file := make([]byte, blockSize*blocks)
	rand.New(rand.NewSource(1)).Read(file)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	go serve(listener, file)
	conn, err := net.Dial("tcp", listener.Addr().String())
	check(err)
	defer conn.Close()
	sum, data := crc32.NewIEEE(), make([]byte, window*blockSize)
	for block := 0; block < blocks; block += window {
		var requests []byte
		for i := 0; i < window; i++ {
			requests = binary.BigEndian.AppendUint32(requests, uint32((block+i)*blockSize))
		}
		_, err = conn.Write(requests) // HERE
		check(err)
		_, err = io.ReadFull(conn, data) // HERE
		check(err)
		sum.Write(data)
	}
	fmt.Printf("%08x\n", sum.Sum32())
}

// work MODE SECONDS: one kind of work or of waiting. The tests find lines by their comments.
package main

import (
	"net"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strconv"
	"sync"
	"syscall"
	"time"
)

var (
	sum   uint64
	kept  [256]*node
	modes = map[string]func(time.Duration){
		"compute": repeatedly(compute), "allocate": repeatedly(allocate), "grow": repeatedly(grow),
		"clock": repeatedly(clock), "descend": repeatedly(func() { descend(60) }), "signal": repeatedly(raise),
		"sleep": sleep, "delegate": delegate, "fetch": fetch, "child": child, "serve": serve,
	}
)

type node struct {
	next *node
	data []byte
}

func repeatedly(work func()) func(time.Duration) {
	return func(duration time.Duration) {
		for start := time.Now(); time.Since(start) < duration; {
			work() // repeat
		}
	}
}

func mix(x uint64) uint64 {
	return (x*x + 1) % 1000003 // mix
}

//go:noinline
func total[T ~uint64](x T) T {
	for i := 0; i < 100000; i++ {
		x = T(mix(uint64(x))) // total
	}
	return x
}

//go:noinline
func compute() {
	sum = total(sum) // compute
}

func allocate() {
	for i := range kept {
		kept[i] = &node{data: make([]byte, 40000)} // allocate
	}
}

//go:noinline
func recurse(depth int) int {
	if depth == 0 {
		return 0
	}
	return recurse(depth-1) + 1
}

func grow() {
	done := make(chan int)
	go func() { done <- recurse(100) }() // grow
	<-done
}

func clock() {
	for i := 0; i < 10000; i++ {
		sum += uint64(time.Now().Nanosecond()) // clock
	}
}

// Its frames together are larger than any copy of a stack.
//
//go:noinline
func descend(depth int) uint64 {
	var room [256]uint64
	if depth == 0 {
		compute()
		return 0
	}
	room[sum%256] = descend(depth - 1)
	return room[depth]
}

func raise() {
	runtime.LockOSThread()
	for i, pid, tid := 0, os.Getpid(), syscall.Gettid(); i < 1000; i++ {
		syscall.Tgkill(pid, tid, syscall.SIGURG) // signal
	}
}

func sleep(duration time.Duration) {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGUSR1)
	go func() { time.Sleep(time.Hour) }()
	for i := 0; i < 10; i++ {
		time.Sleep(duration / 10) // sleep
	}
}

func delegate(duration time.Duration) {
	var group sync.WaitGroup
	group.Add(1)
	go func() {
		time.Sleep(duration) // delegate
		group.Done()
	}()
	group.Wait()
}

// It asks a server that never answers.
func fetch(duration time.Duration) {
	listener, _ := net.Listen("tcp", "127.0.0.1:0")
	connection, _ := net.Dial("tcp", listener.Addr().String())
	connection.SetDeadline(time.Now().Add(duration))
	connection.Read(make([]byte, 1)) // fetch
	listener.Close()
}

func child(duration time.Duration) {
	exec.Command("sleep", strconv.FormatFloat(duration.Seconds(), 'f', 3, 64)).Run() // child
}

func handle(connection net.Conn) {
	for i := 0; i < 20; i++ {
		compute() // handle
	}
	connection.Write([]byte("done"))
	connection.Close()
}

func serve(duration time.Duration) {
	listener, _ := net.Listen("tcp", "127.0.0.1:0")
	os.Stdout.WriteString(listener.Addr().String() + "\n")
	time.AfterFunc(duration, func() { os.Exit(0) })
	for {
		connection, _ := listener.Accept()
		go handle(connection)
	}
}

func main() {
	seconds, _ := strconv.ParseFloat(os.Args[2], 64)
	modes[os.Args[1]](time.Duration(seconds * float64(time.Second)))
}

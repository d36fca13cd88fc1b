// As tracer.c. Go makes its own system calls.
package main

import (
	"fmt"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

func main() {
	runtime.LockOSThread()
	child := exec.Command("sh", "-c", "while :; do :; done")
	if err := child.Start(); err != nil {
		panic(err)
	}
	defer child.Process.Kill()
	refused := 0
	for i := 0; i < 400; i++ {
		time.Sleep(300 * time.Microsecond)
		if syscall.PtraceAttach(child.Process.Pid) != nil {
			refused++
			continue
		}
		syscall.Wait4(child.Process.Pid, nil, 0, nil)
		syscall.PtraceDetach(child.Process.Pid)
	}
	fmt.Printf("refused %d times\n", refused)
}

// The modes of work.go that call C.
package main

/*
#include <unistd.h>

static __attribute__((noinline)) unsigned long churn(unsigned long x) {
    for (int i = 0; i < 1000000; i++) x = (x * x + 1) % 1000003;
    return x;
}

// Optimised C may use the frame pointer's register for anything.
static __attribute__((noinline)) unsigned long churn_unlinked(unsigned long x) {
#ifdef __x86_64__
    __asm__ volatile("xor %%ebp, %%ebp" ::: "rbp");
#endif
    return churn(x) + 1;
}
*/
import "C"
import "time"

func init() {
	modes["c"] = repeatedly(func() {
		sum = uint64(C.churn(C.ulong(sum))) // c
	})
	modes["c-unlinked"] = repeatedly(func() {
		sum = uint64(C.churn_unlinked(C.ulong(sum))) // c-unlinked
	})
	modes["c-sleep"] = func(duration time.Duration) {
		C.usleep(C.uint(duration.Microseconds())) // c-sleep
	}
}

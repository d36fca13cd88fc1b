/* A timer's interrupt takes about 1 us on bare metal, and up to 30 in a guest, whose host must step in. */
#pragma once

/* What one takes from the thread that it interrupts. It is measured on the first call, in half a millisecond. */
double interrupt_cost_s(void);

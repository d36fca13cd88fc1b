/* Makes one stack of a thread's Python frames and its native ones. */
#pragma once

#include "runtimes/cpython/frames.h"
#include "runtimes/cpython/native_frames.h"

/* Python frames take the place of the evaluation loop that runs them, or follow the native frames if those end first.
 * The interpreter's own functions are kept only inside the innermost Python frame. */
void weave(const NativeStack *native, const PythonStack *python, StackWalk *walk);

/* Whether a call of the evaluation loop lies inside the one that runs the innermost Python frame. */
bool has_unexplained_loop(const NativeStack *native, const PythonStack *python);

/* Whether the innermost call of the loop is in the right place to be running that frame. */
bool innermost_loop_runs(const NativeStack *native, const PythonStack *python, size_t frame, const StackWalk *walk);

/* Whether the thread was at the Python stack's innermost instruction when the native stack was copied. One that was
 * `interrupted`, to yield the GIL or to collect, may have just jumped back from there. */
bool stacks_agree(const NativeStack *native, const PythonStack *python, const StackWalk *walk, bool interrupted);

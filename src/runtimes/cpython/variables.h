/* The numbers in a frame's first variables, for seeing what grows as the run goes on. */
#pragma once

#include "runtimes/cpython/frames.h"

/* An int gives its value, a container its length and an iterator its place. Other objects give nonsense, which shows no
 * trend. None is known if they cannot be read. */
Registers python_variables(const PythonProcess *python, const PythonFrame *frame);

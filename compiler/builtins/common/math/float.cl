/* The math, common and geometric functions of float. */
#define REAL_WIDTH 32
#include "chapters.h"

#include "reduced_accuracy.h"

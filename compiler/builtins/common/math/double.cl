/* The math, common and geometric functions of double. */
#define REAL_WIDTH 64
#include "chapters.h"

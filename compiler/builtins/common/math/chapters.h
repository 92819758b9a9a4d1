/* Everything that float and double share, written once in terms of `real`. A file uses only the
 * files above it. */
#include "real.h"

#include "rounding.h"
#include "representation.h"
#include "common.h"
#include "remainder.h"
#include "exponential.h"
#include "logarithm.h"
#include "power.h"
#include "roots.h"
#include "angle.h"
#include "trigonometric.h"
#include "inverse_trigonometric.h"
#include "hyperbolic.h"
#include "special.h"
#include "geometric.h"

/* The functions of double that the card's own instructions make faster. */
#include "card.h"

OVERLOAD double rsqrt(double x) { return double_rsqrt(x); }

/* A card's pixels are aligned to their size. It would read others byte by byte. */
#define PIXEL_ALIGNMENT(bytes) __attribute__((aligned(bytes)))

#include "image/read.cl"
#include "image/write.cl"

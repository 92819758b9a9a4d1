/* The fast_ geometric functions, from the including file's half_sqrt and native_rsqrt. */
#define FAST_LENGTHS(vector)                                                                       \
    OVERLOAD float fast_length(vector p) { return half_sqrt(dot(p, p)); }                          \
    OVERLOAD float fast_distance(vector p, vector q) { return fast_length(p - q); }                \
    OVERLOAD vector fast_normalize(vector p)                                                       \
    {                                                                                              \
        return p * native_rsqrt(at_least(dot(p, p), FLT_MIN));                                     \
    }

FAST_LENGTHS(float)
FAST_LENGTHS(float2)
FAST_LENGTHS(float3)
FAST_LENGTHS(float4)

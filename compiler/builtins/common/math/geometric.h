/* The geometric functions. */

OVERLOAD real dot(real p, real q) { return p * q; }
OVERLOAD real dot(real2 p, real2 q) { return p.y * q.y + dot(p.x, q.x); }
OVERLOAD real dot(real3 p, real3 q) { return p.z * q.z + dot(p.xy, q.xy); }
OVERLOAD real dot(real4 p, real4 q) { return p.w * q.w + dot(p.xyz, q.xyz); }

OVERLOAD real3 cross(real3 p, real3 q) { return p.yzx * q.zxy - p.zxy * q.yzx; }
OVERLOAD real4 cross(real4 p, real4 q) { return (real4)(cross(p.xyz, q.xyz), 0); }

OVERLOAD real length(real p) { return magnitude(p); }
OVERLOAD real distance(real p, real q) { return magnitude(p - q); }
OVERLOAD real normalize(real p) { return p == 0 || p != p ? p : with_sign_of((real)1, p); }

#define LENGTHS(vector)                                                                            \
    OVERLOAD real length(vector p)                                                                 \
    {                                                                                              \
        real squares = dot(p, p);                                                                  \
        real result = square_root(squares);                                                        \
        if (RARELY(!is_positive_normal(squares))) {                                                \
            real scale = rescaling(squares);                                                       \
            result = square_root(dot(p * scale, p * scale)) / scale;                               \
        }                                                                                          \
        return result;                                                                             \
    }                                                                                              \
                                                                                                   \
    OVERLOAD real distance(vector p, vector q) { return length(p - q); }                           \
                                                                                                   \
    OVERLOAD vector normalize(vector p)                                                            \
    {                                                                                              \
        real squares = dot(p, p);                                                                  \
        if (RARELY(!is_positive_normal(squares))) {                                                \
            p *= rescaling(squares);                                                               \
            /* Infinite components count as 1 and the others as 0. */                              \
            vector units = with_sign_of(magnitude(p) == INFINITY ? (vector)1 : (vector)0, p);      \
            p = dot(p, p) == INFINITY ? units : p;                                                 \
            squares = at_least(dot(p, p), SMALLEST_NORMAL);                                        \
        }                                                                                          \
        return p * rsqrt(squares);                                                                 \
    }

LENGTHS(real2)
LENGTHS(real3)
LENGTHS(real4)

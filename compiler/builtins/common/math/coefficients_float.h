/* Written by tools/math_coefficients.py. An error is that of the built-in's result, in
 * exact arithmetic. */
#pragma once

#define LN2 (0x1.62e43p-1f)
#define LN2_2 (-0x1.05c61p-29f)
#define LOG2_E (0x1.715476p+0f)
#define LOG2_E_2 (0x1.4ae0cp-26f)
#define LOG2_10 (0x1.a934fp+1f)
#define LOG10_E (0x1.bcb7b2p-2f)
#define TWO_THIRDS_LOG2_E (0x1.ec709ep-1f)
#define TWO_THIRDS_LOG2_E_2 (-0x1.e2fe02p-28f)
#define SQRT_HALF (0x1.6a09e6p-1f)
#define PI (0x1.921fb6p+1f)
#define INVERSE_PI (0x1.45f306p-2f)
#define HALF_PI (0x1.921fb4p+0f)
#define HALF_PI_2 (0x1.4442dp-24f)
#define HALF_PI_3 (0x1.846988p-48f)
#define LOG10_2 (0x1.344134p-2f)
#define LOG10_2_2 (0x1.09f79ep-26f)

/* e^x, on [-0.3466, 0.3466]; error 4.4e-09. */
static inline float exp_series(float x)
{
    float p = 0x1.66677ap-10f;
    p = p * x + 0x1.123cfep-7f;
    p = p * x + 0x1.555e7p-5f;
    p = p * x + 0x1.55548cp-3f;
    p = p * x + 0x1.fffff4p-2f;
    p = p * x + 0x1p+0f;
    p = p * x + 0x1p+0f;
    return p;
}

/* 2^x, on [-0.5001, 0.5001]; error 9.4e-08. */
static inline float exp2_series(float x)
{
    float p = 0x1.5bf7cep-10f;
    p = p * x + 0x1.3cea72p-7f;
    p = p * x + 0x1.c6b6a4p-5f;
    p = p * x + 0x1.ebf9bcp-3f;
    p = p * x + 0x1.62e42ap-1f;
    p = p * x + 0x1p+0f;
    return p;
}

/* 10^x, on [-0.1505, 0.1505]; error 9.2e-08. */
static inline float exp10_series(float x)
{
    float p = 0x1.12b884p-1f;
    p = p * x + 0x1.2d818cp+0f;
    p = p * x + 0x1.047444p+1f;
    p = p * x + 0x1.5350d2p+1f;
    p = p * x + 0x1.26bb16p+1f;
    p = p * x + 0x1p+0f;
    return p;
}

/* (e^x - 1 - x) / x^2, on [-0.3466, 0.3466]; error 1.4e-08. */
static inline float expm1_series(float x)
{
    float p = 0x1.6b734ep-10f;
    p = p * x + 0x1.122796p-7f;
    p = p * x + 0x1.555716p-5f;
    p = p * x + 0x1.5554bp-3f;
    p = p * x + 0x1.fffffep-2f;
    return p;
}

/* (sinh(r) / r - 1) / x, x = r^2, on [0, 0.1202]; error 1.3e-08. */
static inline float sinh_series(float x)
{
    float p = 0x1.12279ap-7f;
    p = p * x + 0x1.5554bp-3f;
    return p;
}

/* (cosh(r) - 1) / x, x = r^2, on [0, 0.1202]; error 1.0e-10. */
static inline float cosh_series(float x)
{
    float p = 0x1.6d515p-10f;
    p = p * x + 0x1.5554e4p-5f;
    p = p * x + 0x1p-1f;
    return p;
}

/* (log(1 + x) - x) / x^2, on [-0.2929, 0.4142]; error 3.0e-08. */
static inline float log_series(float x)
{
    float square = x * x;
    float odd = 0x1.660916p-4f;
    odd = odd * square + 0x1.3182p-3f;
    odd = odd * square + 0x1.98d2b8p-3f;
    odd = odd * square + 0x1.5556f4p-2f;
    float even = -0x1.2519bep-3f;
    even = even * square + -0x1.535998p-3f;
    even = even * square + -0x1.0004b2p-2f;
    float p = (even * x + odd) * x + -0x1.fffffap-2f;
    return p;
}

/* 2 log2(e) (atanh(s) / s - 1) / x, x = s^2, on [0, 0.02944]; error 8.2e-10. */
static inline float pow_series(float x)
{
    float p = 0x1.b93d7ap-2f;
    p = p * x + 0x1.274ca4p-1f;
    p = p * x + 0x1.ec70d2p-1f;
    return p;
}

/* sin(r) / r, x = r^2, on [0, 0.6317]; error 4.2e-09. */
static inline float sin_series(float x)
{
    float p = -0x1.991ae2p-13f;
    p = p * x + 0x1.1106c4p-7f;
    p = p * x + -0x1.555544p-3f;
    p = p * x + 0x1p+0f;
    return p;
}

/* cos(r), x = r^2, on [0, 0.6317]; error 4.3e-08. */
static inline float cos_series(float x)
{
    float p = -0x1.641902p-10f;
    p = p * x + 0x1.553d4p-5f;
    p = p * x + -0x1.ffffacp-2f;
    p = p * x + 0x1p+0f;
    return p;
}

/* (asin(s) / s - 1) / x, x = s^2, on [0, 0.25]; error 5.0e-09. */
static inline float asin_series(float x)
{
    float p = 0x1.59c9a8p-5f;
    p = p * x + 0x1.8bb86ap-6f;
    p = p * x + 0x1.7489e4p-5f;
    p = p * x + 0x1.33016cp-4f;
    p = p * x + 0x1.5555cap-3f;
    return p;
}

/* (atan(t) / t - 1) / x, x = t^2, on [0, 1]; error 1.7e-08. */
static inline float atan_series(float x)
{
    float square = x * x;
    float odd = 0x1.7ec354p-9f;
    odd = odd * square + 0x1.61f79ap-5f;
    odd = odd * square + 0x1.b4dfdep-4f;
    odd = odd * square + 0x1.9978eep-3f;
    float even = -0x1.0c2488p-6f;
    even = even * square + -0x1.355402p-4f;
    even = even * square + -0x1.230abp-3f;
    float p = (even * x + odd) * x + -0x1.5554dcp-2f;
    return p;
}

/* erf(a) / a, x = a^2, on [0, 15.37]; error 5.3e-08. */
static inline float erf_series(float x)
{
    float p = 0x1.1257c8p-19f;
    p = p * x + 0x1.2ba8e4p-12f;
    p = p * x + 0x1.f26de6p-9f;
    p = p * x + 0x1.b10aep-5f;
    p = p * x + 0x1.87b536p-3f;
    p = p * x + 0x1.20dd74p+0f;
    float q = 0x1.3f681p-15f;
    q = q * x + 0x1.332668p-10f;
    q = q * x + 0x1.ecebe6p-7f;
    q = q * x + 0x1.d4d77cp-4f;
    q = q * x + 0x1.0173a2p-1f;
    q = q * x + 0x1p+0f;
    return p / q;
}

/* erfc(x) e^(x^2), on [0, 10.1]; error 2.8e-08. */
static inline float erfc_series(float x)
{
    float p = 0x1.0a9d2ap-5f;
    p = p * x + 0x1.d32c12p-3f;
    p = p * x + 0x1.757062p-1f;
    p = p * x + 0x1.3c838ep+0f;
    p = p * x + 0x1p+0f;
    float q = 0x1.d88e12p-5f;
    q = q * x + 0x1.9e0c56p-2f;
    q = q * x + 0x1.52391ep+0f;
    q = q * x + 0x1.32e848p+1f;
    q = q * x + 0x1.2eb084p+1f;
    q = q * x + 0x1p+0f;
    return p / q;
}

/* 2^x, on [0, 1]; error 8.2e-08. */
static inline float native_exp2_series(float x)
{
    float p = 0x1.e968bp-10f;
    p = p * x + 0x1.277c3p-7f;
    p = p * x + 0x1.c91c0ep-5f;
    p = p * x + 0x1.ebdb6ap-3f;
    p = p * x + 0x1.62e4bap-1f;
    p = p * x + 0x1p+0f;
    return p;
}

/* log2(1 + x) / x, on [-0.2929, 0.4142]; error 4.9e-08. */
static inline float native_log2_series(float x)
{
    float square = x * x;
    float odd = -0x1.2a2e32p-3f;
    odd = odd * square + -0x1.001834p-2f;
    odd = odd * square + -0x1.70ba68p-2f;
    odd = odd * square + -0x1.7155bap-1f;
    float even = 0x1.e4ff92p-3f;
    even = even * square + 0x1.259a1cp-2f;
    even = even * square + 0x1.ec7b34p-2f;
    float p = (even * x + odd) * x + 0x1.715472p+0f;
    return p;
}

/* log(1 + x) / x, on [-0.2929, 0.4142]; error 3.4e-08. */
static inline float native_log_series(float x)
{
    float square = x * x;
    float odd = -0x1.9d6eb4p-4f;
    odd = odd * square + -0x1.630376p-3f;
    odd = odd * square + -0x1.ff2aa2p-3f;
    odd = odd * square + -0x1.0000ep-1f;
    float even = 0x1.502eacp-3f;
    even = even * square + 0x1.970478p-3f;
    even = even * square + 0x1.555caep-2f;
    float p = (even * x + odd) * x + 0x1.fffffap-1f;
    return p;
}

/* sinpi(r) / r, x = r^2, on [0, 0.2501]; error 2.8e-08. */
static inline float native_sinpi_series(float x)
{
    float p = 0x1.407f58p-4f;
    p = p * x + -0x1.328052p-1f;
    p = p * x + 0x1.466b28p+1f;
    p = p * x + -0x1.4abbd8p+2f;
    p = p * x + 0x1.921fb6p+1f;
    return p;
}

/* cospi(r), x = r^2, on [0, 0.2501]; error 5.4e-08. */
static inline float native_cospi_series(float x)
{
    float p = 0x1.c2a4dap-3f;
    p = p * x + -0x1.5502dp+0f;
    p = p * x + 0x1.03bd9ep+2f;
    p = p * x + -0x1.3bd3bp+2f;
    p = p * x + 0x1p+0f;
    return p;
}

/* 2^x, on [0, 1]; error 8.6e-05. */
static inline float half_exp2_series(float x)
{
    float p = 0x1.3baaacp-4f;
    p = p * x + 0x1.d23782p-3f;
    p = p * x + 0x1.63e65ap-1f;
    p = p * x + 0x1p+0f;
    return p;
}

/* log2(1 + x) / x, on [-0.2929, 0.4142]; error 5.0e-05. */
static inline float half_log2_series(float x)
{
    float p = 0x1.04dbd2p-2f;
    p = p * x + -0x1.90456cp-2f;
    p = p * x + 0x1.f0f448p-2f;
    p = p * x + -0x1.70ec9ap-1f;
    p = p * x + 0x1.715144p+0f;
    return p;
}

/* sin(r) / r, x = r^2, on [0, 2.496]; error 1.4e-04. */
static inline float half_sin_series(float x)
{
    float p = 0x1.f5429cp-8f;
    p = p * x + -0x1.5434bep-3f;
    p = p * x + 0x1p+0f;
    return p;
}

/* tan(r) / r, x = r^2, on [0, 0.6317]; error 5.6e-05. */
static inline float half_tan_series(float x)
{
    float p = 0x1.7ef8a8p-4f;
    p = p * x + 0x1.dfa4ecp-4f;
    p = p * x + 0x1.5726b4p-2f;
    p = p * x + 0x1p+0f;
    return p;
}

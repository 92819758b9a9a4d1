/* Written by tools/math_coefficients.py. An error is that of the built-in's result, in
 * exact arithmetic. */
#pragma once

#define LN2 (0x1.62e42fefa39efp-1)
#define LN2_2 (0x1.abc9e3b39803fp-56)
#define LOG2_E (0x1.71547652b82fep+0)
#define LOG2_E_2 (0x1.777d0ffda0d24p-56)
#define LOG2_10 (0x1.a934f0979a371p+1)
#define LOG10_E (0x1.bcb7b1526e50ep-2)
#define TWO_THIRDS_LOG2_E (0x1.ec709dc3a03fdp-1)
#define TWO_THIRDS_LOG2_E_2 (0x1.d27f05548af0cp-55)
#define SQRT_HALF (0x1.6a09e667f3bcdp-1)
#define PI (0x1.921fb54442d18p+1)
#define INVERSE_PI (0x1.45f306dc9c883p-2)
#define HALF_PI (0x1.921fb54442d18p+0)
#define HALF_PI_2 (0x1.1a62633145c06p-54)
#define HALF_PI_3 (0x1.c1cd129024e08p-107)
#define LOG10_2 (0x1.34413509f79fep-2)
#define LOG10_2_2 (0x1.e623e2566b02dp-55)

/* e^x, on [-0.3466, 0.3466]; error 4.0e-18. */
static inline double exp_series(double x)
{
    double square = x * x;
    double odd = 0x1.adf285fa02bbdp-26;
    odd = odd * square + 0x1.71dedb22b10ddp-19;
    odd = odd * square + 0x1.a01a014c68d6bp-13;
    odd = odd * square + 0x1.11111111213d5p-7;
    odd = odd * square + 0x1.5555555555515p-3;
    odd = odd * square + 0x1p+0;
    double even = 0x1.28af4eb220284p-22;
    even = even * square + 0x1.a01997ba942f6p-16;
    even = even * square + 0x1.6c16c1852fap-10;
    even = even * square + 0x1.5555555550295p-5;
    even = even * square + 0x1.000000000000bp-1;
    double p = (even * x + odd) * x + 0x1p+0;
    return p;
}

/* 2^x, on [-0.5001, 0.5001]; error 5.3e-18. */
static inline double exp2_series(double x)
{
    double square = x * x;
    double odd = 0x1.e95586cff47bbp-32;
    odd = odd * square + 0x1.b525355a33993p-24;
    odd = odd * square + 0x1.ffcbfc5e6074ap-17;
    odd = odd * square + 0x1.5d87fe78a0029p-10;
    odd = odd * square + 0x1.c6b08d704a127p-5;
    odd = odd * square + 0x1.62e42fefa39efp-1;
    double even = 0x1.e61b08a88f6fbp-28;
    even = even * square + 0x1.62bfc7cdc63bep-20;
    even = even * square + 0x1.4309130ec1a49p-13;
    even = even * square + 0x1.3b2ab6fba01a9p-7;
    even = even * square + 0x1.ebfbdff82c5a4p-3;
    double p = (even * x + odd) * x + 0x1p+0;
    return p;
}

/* 10^x, on [-0.1505, 0.1505]; error 5.7e-18. */
static inline double exp10_series(double x)
{
    double square = x * x;
    double odd = 0x1.f7491cfd6389cp-13;
    odd = odd * square + 0x1.4899ef9092f83p-8;
    odd = odd * square + 0x1.16e4dee66c6b2p-4;
    odd = odd * square + 0x1.1429ffd220f73p-1;
    odd = odd * square + 0x1.0470591de2b44p+1;
    odd = odd * square + 0x1.26bb1bbb55516p+1;
    double even = 0x1.2f74055392a15p-10;
    even = even * square + 0x1.41165ebeeb4d4p-6;
    even = even * square + 0x1.a7ed70a1a5bcdp-3;
    even = even * square + 0x1.2bd7609fd505bp+0;
    even = even * square + 0x1.53524c73cea77p+1;
    double p = (even * x + odd) * x + 0x1p+0;
    return p;
}

/* (e^x - 1 - x) / x^2, on [-0.3466, 0.3466]; error 1.9e-17. */
static inline double expm1_series(double x)
{
    double square = x * x;
    double odd = 0x1.ae8b680785483p-26;
    odd = odd * square + 0x1.71de747e92ad9p-19;
    odd = odd * square + 0x1.a01a017d86c31p-13;
    odd = odd * square + 0x1.11111111177ep-7;
    odd = odd * square + 0x1.555555555553fp-3;
    double even = 0x1.28a28ed42ef68p-22;
    even = even * square + 0x1.a019a6a301a08p-16;
    even = even * square + 0x1.6c16c17f2e37ap-10;
    even = even * square + 0x1.555555555211p-5;
    double p = (even * x + odd) * x + 0x1.0000000000005p-1;
    return p;
}

/* (sinh(r) / r - 1) / x, x = r^2, on [0, 0.1202]; error 2.7e-19. */
static inline double sinh_series(double x)
{
    double p = 0x1.af5f3d4a5f269p-26;
    p = p * x + 0x1.71ddf805f5546p-19;
    p = p * x + 0x1.a01a01b006d3ap-13;
    p = p * x + 0x1.111111110f64fp-7;
    p = p * x + 0x1.5555555555559p-3;
    return p;
}

/* (cosh(r) - 1) / x, x = r^2, on [0, 0.1202]; error 3.6e-18. */
static inline double cosh_series(double x)
{
    double p = 0x1.28b0fb90c4e49p-22;
    p = p * x + 0x1.a01995b624716p-16;
    p = p * x + 0x1.6c16c186086dfp-10;
    p = p * x + 0x1.555555554fe02p-5;
    p = p * x + 0x1.000000000000cp-1;
    return p;
}

/* 2 (atanh(s) / s - 1) / x, x = s^2, on [0, 0.02944]; error 1.2e-18. */
static inline double atanh_series(double x)
{
    double p = 0x1.2f037686a65d8p-3;
    p = p * x + 0x1.39a1ef90a1e79p-3;
    p = p * x + 0x1.74663caa4853bp-3;
    p = p * x + 0x1.c71c52158fa6ep-3;
    p = p * x + 0x1.24924941dfee8p-2;
    p = p * x + 0x1.999999997ff2cp-2;
    p = p * x + 0x1.5555555555592p-1;
    return p;
}

/* (3 atanh(s) / s - 3 - x) / x^2, x = s^2, on [0, 0.02944]; error 1.1e-20. */
static inline double pow_series(double x)
{
    double p = 0x1.956397669ddd3p-3;
    p = p * x + 0x1.973fe8faffd76p-3;
    p = p * x + 0x1.d8ae61a8651b6p-3;
    p = p * x + 0x1.1745af6b7e61bp-2;
    p = p * x + 0x1.555555a20a78dp-2;
    p = p * x + 0x1.b6db6db683c3p-2;
    p = p * x + 0x1.3333333333464p-1;
    return p;
}

/* sin(r) / r, x = r^2, on [0, 0.6317]; error 4.4e-18. */
static inline double sin_series(double x)
{
    double p = 0x1.5d78632a94566p-33;
    p = p * x + -0x1.ae5e0a6310cf1p-26;
    p = p * x + 0x1.71de35022aeb7p-19;
    p = p * x + -0x1.a01a019b89519p-13;
    p = p * x + 0x1.111111110f42bp-7;
    p = p * x + -0x1.5555555555546p-3;
    p = p * x + 0x1p+0;
    return p;
}

/* cos(r), x = r^2, on [0, 0.6317]; error 7.2e-17. */
static inline double cos_series(double x)
{
    double p = 0x1.1b769a708d962p-29;
    p = p * x + -0x1.27defe22939c2p-22;
    p = p * x + 0x1.a019f76680ec6p-16;
    p = p * x + -0x1.6c16c1633a6a7p-10;
    p = p * x + 0x1.555555554e3c8p-5;
    p = p * x + -0x1.fffffffffff86p-2;
    p = p * x + 0x1p+0;
    return p;
}

/* (asin(s) / s - 1) / x, x = s^2, on [0, 0.25]; error 1.5e-17. */
static inline double asin_series(double x)
{
    double square = x * x;
    double odd = 0x1.05cd5953d0ba3p-5;
    odd = odd * square + 0x1.40b002a130944p-6;
    odd = odd * square + 0x1.8ee456e23cc62p-7;
    odd = odd * square + 0x1.1c6c272890f5bp-6;
    odd = odd * square + 0x1.f1c72c6cefd09p-6;
    odd = odd * square + 0x1.333333336f873p-4;
    double even = -0x1.0af1e5d8ffa61p-6;
    even = even * square + 0x1.aab664c40caccp-8;
    even = even * square + 0x1.c6f889a4cec1fp-7;
    even = even * square + 0x1.6e89ef835b227p-6;
    even = even * square + 0x1.6db6db41d4e47p-5;
    double p = (even * x + odd) * x + 0x1.5555555555387p-3;
    return p;
}

/* (atan(t) / t - 1) / x, x = t^2, on [0, 1]; error 2.8e-17. */
static inline double atan_series(double x)
{
    double square = x * x;
    double odd = 0x1.d3b744cf0475cp-13;
    odd = odd * square + 0x1.f96a135b42adbp-9;
    odd = odd * square + 0x1.162b748a032e4p-6;
    odd = odd * square + 0x1.1715941113ae3p-5;
    odd = odd * square + 0x1.7ee3e52beaa35p-5;
    odd = odd * square + 0x1.e17815d8e102bp-5;
    odd = odd * square + 0x1.3b12b2e4ccf2p-4;
    odd = odd * square + 0x1.c71c709e14d42p-4;
    odd = odd * square + 0x1.999999998410cp-3;
    double even = -0x1.53e28d1f968a9p-16;
    even = even * square + -0x1.312831d5c49f8p-10;
    even = even * square + -0x1.2cf63571171ccp-7;
    even = even * square + -0x1.a725e7298f0a6p-6;
    even = even * square + -0x1.4f44fa193bc35p-5;
    even = even * square + -0x1.ad32b4c156b7bp-5;
    even = even * square + -0x1.11089ce34a66dp-4;
    even = even * square + -0x1.745d0230a9014p-4;
    even = even * square + -0x1.2492491fa1ff2p-3;
    double p = (even * x + odd) * x + -0x1.555555555544cp-2;
    return p;
}

/* erf(a) / a, x = a^2, on [0, 35.16]; error 3.4e-17. */
static inline double erf_series(double x)
{
    double p = 0x1.2207306b0ee86p-56;
    p = p * x + 0x1.9141f16547811p-46;
    p = p * x + 0x1.d572c8e5006f7p-39;
    p = p * x + 0x1.79f0f486b735dp-33;
    p = p * x + 0x1.d04e732c435d7p-28;
    p = p * x + 0x1.6bbed7ce94723p-23;
    p = p * x + 0x1.05a69811d322dp-18;
    p = p * x + 0x1.dd763f7c40377p-15;
    p = p * x + 0x1.c080a26bd6da2p-11;
    p = p * x + 0x1.c35ef6862d137p-8;
    p = p * x + 0x1.0ecdef4675c13p-4;
    p = p * x + 0x1.c2d54fab115dfp-3;
    p = p * x + 0x1.20dd750429b6dp+0;
    double q = 0x1.fe72aa16fa058p-51;
    q = q * x + 0x1.75b673457cbe5p-42;
    q = q * x + 0x1.c04284c9b44bdp-36;
    q = q * x + 0x1.34f204b699915p-30;
    q = q * x + 0x1.2dd1e409aba89p-25;
    q = q * x + 0x1.c015420c0dc7p-21;
    q = q * x + 0x1.03ea6ac367d5fp-16;
    q = q * x + 0x1.d9fe02c36d842p-13;
    q = q * x + 0x1.5012e3a35dbcdp-9;
    q = q * x + 0x1.682794ccec4b8p-6;
    q = q * x + 0x1.13eece1fbafefp-3;
    q = q * x + 0x1.0e8d433d375b5p-1;
    q = q * x + 0x1p+0;
    return p / q;
}

/* erfc(x) e^(x^2), on [0, 27.3]; error 5.5e-17. */
static inline double erfc_series(double x)
{
    double p = 0x1.052dfb7c57ba7p-14;
    p = p * x + 0x1.36b79e2c2403dp-10;
    p = p * x + 0x1.69e7422d195fep-7;
    p = p * x + 0x1.0af5998da475ep-4;
    p = p * x + 0x1.10d111e579421p-2;
    p = p * x + 0x1.8f325903675b7p-1;
    p = p * x + 0x1.a23bb497ef7edp+0;
    p = p * x + 0x1.2fc6af35623ep+1;
    p = p * x + 0x1.185a4b23484cep+1;
    p = p * x + 0x1p+0;
    double q = 0x1.ceedc733273f3p-14;
    q = q * x + 0x1.135db226275d1p-9;
    q = q * x + 0x1.41a1f5a048188p-6;
    q = q * x + 0x1.dd79cbaeb9f58p-4;
    q = q * x + 0x1.ed856f88344d2p-2;
    q = q * x + 0x1.704bec073039cp+0;
    q = q * x + 0x1.8fa2fcea6c613p+1;
    q = q * x + 0x1.35e85855576a9p+2;
    q = q * x + 0x1.478c26a209811p+2;
    q = q * x + 0x1.a8c905a55d27p+1;
    q = q * x + 0x1p+0;
    return p / q;
}


// Correctly rounded division and square root. The device's own, which may be 3 ulp off, gives an
// estimate of the first 25 bits. Its remainder is small, so it is exact in wrapping 32-bit integers.
#define DX_INFINITY 0x7f800000u
#define DX_NAN 0x7fc00000u

// The 24-bit significand and the biased exponent of a finite magnitude that is not zero.
DX_INLINE int2 dx_normalise(uint bits) {
    int shift = max((int)clz(bits) - 8, 0), exponent = max((int)(bits >> 23), 1);
    return (int2)((bits - ((exponent - 1) << 23)) << shift, exponent - shift);
}

DX_INLINE float dx_divide(float a, float b) {
    uint x = as_uint(a) & 0x7fffffffu, y = as_uint(b) & 0x7fffffffu;
    uint sign = (as_uint(a) ^ as_uint(b)) & 0x80000000u;
    if (x - 1 >= DX_INFINITY - 1 || y - 1 >= DX_INFINITY - 1) {
        if (x > DX_INFINITY || y > DX_INFINITY || x == y) return as_float(DX_NAN);
        return as_float(sign | (x == DX_INFINITY || y == 0 ? DX_INFINITY : 0));
    }
    int2 top = dx_normalise(x), bottom = dx_normalise(y);
    uint is_less = top.x < bottom.x, dividend = (uint)top.x << is_less, divisor = bottom.x;
    int exponent = top.y - bottom.y + 127 - (int)is_less;
    if (exponent >= 255) return as_float(sign | DX_INFINITY);

    float inverse = 1.0f / (float)divisor;
    uint quotient = (uint)((float)dividend * inverse * 0x1p24f);
    quotient += (int)rint((float)(int)((dividend << 24) - quotient * divisor) * inverse);
    int remainder = (int)((dividend << 24) - quotient * divisor);
    quotient -= remainder < 0;

    // A subnormal result keeps fewer bits. Ties go to even.
    int lost = clamp(1 - exponent, 0, 26);
    uint is_inexact = remainder != 0 || (quotient & ((1u << lost) - 1)) != 0;
    quotient >>= lost;
    uint rounded = (quotient >> 1) + (quotient & (is_inexact | quotient >> 1) & 1);
    return as_float(sign | (((uint)max(exponent - 1, 0) << 23) + rounded));
}

DX_INLINE float dx_sqrt(float a) {
    uint x = as_uint(a);
    if (x - 1 >= DX_INFINITY - 1) return x << 1 == 0 || x == DX_INFINITY ? a : as_float(DX_NAN);
    int2 parts = dx_normalise(x);
    int exponent = parts.y - 127;
    uint square = (uint)parts.x << (exponent & 1);
    float estimate = sqrt((float)square * 0x1p25f);
    uint root = (uint)estimate;
    root += (int)rint((float)(int)((square << 25) - root * root) / (2 * estimate));
    root -= (int)((square << 25) - root * root) < 0;
    // No root lies halfway between two floats.
    return as_float(((uint)((exponent >> 1) + 126) << 23) + ((root + 1) >> 1));
}

#define DX_IN_EACH_LANE(f) (float8)(f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7))
#define DX_DIVIDE_LANE(lane) dx_divide(a.s##lane, b.s##lane)
#define DX_SQRT_LANE(lane) dx_sqrt(a.s##lane)
DX_INLINE float8 dx_divide8(float8 a, float8 b) { return DX_IN_EACH_LANE(DX_DIVIDE_LANE); }
DX_INLINE float8 dx_sqrt8(float8 a) { return DX_IN_EACH_LANE(DX_SQRT_LANE); }


// A `double` has over twice a `float`'s bits, so rounding these twice is as rounding them once.
#define DX_THROUGH_DOUBLE(n) \
    DX_INLINE float##n dx_divide##n(float##n a, float##n b) { \
        return convert_float##n(convert_double##n(a) / convert_double##n(b)); \
    } \
    DX_INLINE float##n dx_sqrt##n(float##n a) { return convert_float##n(sqrt(convert_double##n(a))); }
DX_THROUGH_DOUBLE() DX_THROUGH_DOUBLE(8)

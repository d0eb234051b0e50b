//! Each approximation is the function that its name says.

use dx_std::math::fast;

#[test]
fn six_digits() {
    for x in [0.3f32, 0.9, 2.5] {
        let check = |name, ours: f32, truth: fn(f64) -> f64| {
            let error = f64::from(ours) / truth(x.into()) - 1.0;
            assert!(error.abs() < 1e-6, "{name}({x}) = {ours}");
        };
        check("sin", fast::sin(x), f64::sin);
        check("cos", fast::cos(x), f64::cos);
        check("exp", fast::exp(x), f64::exp);
        check("exp2", fast::exp2(x), f64::exp2);
        check("ln", fast::ln(x), f64::ln);
        check("log2", fast::log2(x), f64::log2);
        check("tanh", fast::tanh(x), f64::tanh);
        check("sqrt", fast::sqrt(x), f64::sqrt);
        check("rsqrt", fast::rsqrt(x), |x| x.powf(-0.5));
        check("recip", fast::recip(x), f64::recip);
        check("div", fast::div(x, 3.0), |x| x / 3.0);
    }
}

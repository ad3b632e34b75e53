// The functions that a variant may put in a cell, as internal/kernels/portable_elementwise.go defines them.
#pragma once

#include "access.cuh"

constexpr float LOG2_E = 1.442695f;

DEVICE double sigmoid(double x) { return 1 / (1 + exp(-x)); }

// An exact quotient has a branch, which would make a cell's gates wait for each other. This one is within 2e-7.
DEVICE float sigmoid(float x) { return quick_inverse(1 + quick_exp2(x * -LOG2_E)); }

// One of the two, in the same instructions, so that the lanes of a warp can differ. tanh x is 2σ(2x) − 1, but near 0
// that loses its digits, and a polynomial through four Chebyshev nodes takes over.
struct SigmoidOrTanh {
    float stretch, near_zero;

    DEVICE explicit SigmoidOrTanh(bool is_tanh) : stretch(is_tanh ? 2 : 1), near_zero(is_tanh ? 0.6f : 0) {}

    DEVICE float operator()(float x) const {
        const float far = stretch * quick_inverse(1 + quick_exp2(x * (stretch * -LOG2_E))) + (1 - stretch), s = x * x;
        const float near = x + x * s * (-0.33333245f + s * (0.13325461f + s * (-0.052847923f + s * 0.01657799f)));
        return fabs(x) < near_zero ? near : far;
    }
};

// A NaN stays one.
template <class T> DEVICE T clamp(T x, T low, T high) { return x < low ? low : x > high ? high : x; }

// A function's value and its slope. At a kink the slope is that of the flatter side, or of the left.
template <class T> struct Point {
    T value, slope;
};

// One copy serves all of a kernel's gates, which keeps the PTX that a driver must compile short.
template <class T> OUTLINED Point<T> evaluate(int function, T alpha, T beta, T x) {
    switch (function) {
    case SIGMOID: {
        const T y = sigmoid(x);
        return {y, y * (1 - y)};
    }
    case TANH: {
        const T y = tanh(x);
        return {y, 1 - y * y};
    }
    case SCALED_TANH: {
        const T y = tanh(beta * x);
        return {alpha * y, alpha * beta * (1 - y * y)};
    }
    case HARD_SIGMOID: {
        const T y = alpha * x + beta;
        return {clamp<T>(y, 0, 1), y <= 0 || y >= 1 ? T(0) : alpha};
    }
    case SOFTSIGN: {
        const T limit = T(1e30), finite = clamp(x, -limit, limit); // an infinity would give NaN
        const T scale = 1 / (1 + fabs(finite));
        return {finite * scale, scale * scale};
    }
    case SOFTPLUS: return {(x > 0 ? x : T(0)) + log1p(exp(-fabs(x))), sigmoid(x)};
    case AFFINE: return {alpha * x + beta, alpha};
    case RELU: return x <= 0 ? Point<T>{0, 0} : Point<T>{x, 1};
    case THRESHOLDED_RELU: return x <= alpha ? Point<T>{0, 0} : Point<T>{x, 1};
    case LEAKY_RELU: return x <= 0 ? Point<T>{alpha * x, alpha} : Point<T>{x, 1};
    case ELU: return x <= 0 ? Point<T>{alpha * expm1(x), alpha * exp(x)} : Point<T>{x, 1};
    default: trap();
    }
}

template <class T> DEVICE Point<T> activate(const Activation &f, T x) {
    const T bounded = f.isBounded ? clamp(x, -T(f.bound), T(f.bound)) : x;
    const Point<T> y = evaluate(int(f.function), T(f.alpha), T(f.beta), bounded);
    return {y.value, f.isBounded && bounded != x ? T(0) : y.slope};
}

#include "workloads/programs/host_versions.hpp"

#include <algorithm>
#include <array>
#include <numeric>

// One binary runs on any x86-64, and uses the wide instructions where the CPU has them.
#ifdef __x86_64__
#define TICKPROOF_CLONED_FOR(feature) __attribute__((target_clones(feature, "default")))
#else
#define TICKPROOF_CLONED_FOR(feature)
#endif

namespace tickproof::programs {
namespace {

// Loops over a fixed number of lanes are vectorised at -O2, which loops of unknown length are not.
constexpr std::size_t host_lanes = 16;

TICKPROOF_CLONED_FOR("fma") float dot_product(std::span<const float> a, std::span<const float> b) {
    // Short sums in float, and their total in double, so that the reference's error does not grow with size.
    constexpr std::size_t block = 1024;
    double total = 0;
    for (std::size_t first = 0; first < a.size(); first += block) {
        std::array<float, host_lanes> sums{};
        for (std::size_t at = first; at < std::min(first + block, a.size()); at += host_lanes) {
            for (std::size_t lane = 0; lane < host_lanes; ++lane) {
                sums[lane] += a[at + lane] * b[at + lane];
            }
        }
        total += std::accumulate(sums.begin(), sums.end(), 0.0);
    }
    return static_cast<float>(total);
}

// y = keep y + add x
TICKPROOF_CLONED_FOR("fma")
void blend(float keep, float* __restrict y, float add, const float* __restrict x, std::size_t count) {
    for (std::size_t at = 0; at < count; at += host_lanes) {
        for (std::size_t lane = 0; lane < host_lanes; ++lane) {
            y[at + lane] = keep * y[at + lane] + add * x[at + lane];
        }
    }
}

constexpr std::size_t tile_rows = 4;
constexpr std::size_t panel_depth = 128;

// Adds four rows of a, times a packed panel of b, to a tile of c that stays in registers meanwhile.
TICKPROOF_CLONED_FOR("fma")
void add_tile(const float* a, const float* panel, float* c, std::size_t n, std::size_t depth) {
    using Floats = float __attribute__((vector_size(32), aligned(4), may_alias));
    const auto* halves = reinterpret_cast<const Floats*>(panel);
    Floats left[tile_rows] = {};   // NOLINT(modernize-avoid-c-arrays): std::array would drop the attributes
    Floats right[tile_rows] = {};  // NOLINT(modernize-avoid-c-arrays)
    for (std::size_t k = 0; k < depth; ++k) {
#pragma GCC unroll 4
        for (std::size_t row = 0; row < tile_rows; ++row) {
            left[row] += a[row * n + k] * halves[2 * k];
            right[row] += a[row * n + k] * halves[2 * k + 1];
        }
    }
#pragma GCC unroll 4
    for (std::size_t row = 0; row < tile_rows; ++row) {
        auto* tile = reinterpret_cast<Floats*>(c + row * n);
        tile[0] += left[row];
        tile[1] += right[row];
    }
}

TICKPROOF_CLONED_FOR("avx2")
void brighten_pixels(const std::uint32_t* input, std::uint32_t* output, std::size_t count,
                     std::uint16_t factor) {
    // Two channels share each 16-bit lane. With the factor split, every product fits in one.
    using Lanes = std::uint16_t __attribute__((vector_size(32), aligned(4), may_alias));
    const auto whole = static_cast<std::uint16_t>(factor >> 8U);
    const auto fraction = static_cast<std::uint16_t>(factor & 255U);
    for (std::size_t at = 0; at < count; at += sizeof(Lanes) / sizeof *input) {
        const Lanes channels = *reinterpret_cast<const Lanes*>(input + at);
        const Lanes low = (channels & 255) * whole + (((channels & 255) * fraction) >> 8);
        const Lanes high = (channels >> 8) * whole + (((channels >> 8) * fraction) >> 8);
        *reinterpret_cast<Lanes*>(output + at) = (low < 255 ? low : 255) | (high < 255 ? high : 255) << 8;
    }
}

}  // namespace

void radix_sort(std::span<const std::uint32_t> keys, std::span<std::uint32_t> scratch,
                std::span<std::uint32_t> sorted) {
    constexpr std::size_t digits = 4;
    std::array<std::array<std::uint32_t, 256>, digits> places{};
    for (const std::uint32_t key : keys) {
#pragma GCC unroll 4
        for (std::size_t digit = 0; digit < digits; ++digit) {
            ++places[digit][(key >> (8 * digit)) & 255U];
        }
    }
    for (std::size_t digit = 0; digit < digits; ++digit) {
        auto& next = places[digit];
        std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
        const std::span<std::uint32_t> target = digit % 2 == 0 ? scratch : sorted;
        for (const std::uint32_t key : keys) {
            target[next[(key >> (8 * digit)) & 255U]++] = key;
        }
        keys = target;
    }
}

void multiply_matrices(const float* a, const float* b, float* c, std::size_t n) {
    std::fill_n(c, n * n, 0.0F);
    std::array<float, panel_depth * host_lanes> panel{};
    for (std::size_t first = 0; first < n; first += panel_depth) {
        const std::size_t depth = std::min(panel_depth, n - first);
        for (std::size_t column = 0; column < n; column += host_lanes) {
            for (std::size_t k = 0; k < depth; ++k) {
                std::copy_n(b + (first + k) * n + column, host_lanes, &panel[k * host_lanes]);
            }
            for (std::size_t row = 0; row < n; row += tile_rows) {
                add_tile(a + row * n + first, panel.data(), c + row * n + column, n, depth);
            }
        }
    }
}

void brighten(std::span<const std::uint32_t> input, std::span<std::uint32_t> output, std::uint16_t factor) {
    brighten_pixels(input.data(), output.data(), input.size(), factor);
}

void multiply_sparse(const CsrMatrix& matrix, std::span<const float> x, std::span<float> y) {
    for (std::size_t row = 0; row < y.size(); ++row) {
        float sum = 0;
        for (std::size_t entry = matrix.row_starts[row]; entry < matrix.row_starts[row + 1]; ++entry) {
            sum += matrix.values[entry] * x[matrix.columns[entry]];
        }
        y[row] = sum;
    }
}

void GradientSteps::start(std::span<const float> right_side) {
    std::ranges::fill(solution, 0.0F);
    std::ranges::copy(right_side, residual.begin());
    std::ranges::copy(right_side, direction.begin());
    norm = dot_product(residual, residual);
}

void GradientSteps::advance() {
    const std::size_t rows = solution.size();
    const float length = norm / dot_product(direction, product);
    blend(1, solution.data(), length, direction.data(), rows);
    blend(1, residual.data(), -length, product.data(), rows);
    const float previous_norm = norm;
    norm = dot_product(residual, residual);
    blend(norm / previous_norm, direction.data(), 1, residual.data(), rows);
}

}  // namespace tickproof::programs

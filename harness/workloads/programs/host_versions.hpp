#pragma once

// The single-threaded rivals of the device. None allocates.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace tickproof::programs {

// All three spans have one length.
void radix_sort(std::span<const std::uint32_t> keys, std::span<std::uint32_t> scratch,
                std::span<std::uint32_t> sorted);

// c = a b, row-major, where n is a multiple of 16.
void multiply_matrices(const float* a, const float* b, float* c, std::size_t n);

// Multiplies every channel by factor / 256, saturating. The count is a multiple of 16, and the spans may be
// one.
void brighten(std::span<const std::uint32_t> input, std::span<std::uint32_t> output, std::uint16_t factor);

struct CsrMatrix {
    std::vector<std::uint32_t> row_starts;
    std::vector<std::uint32_t> columns;
    std::vector<float> values;
};
void multiply_sparse(const CsrMatrix& matrix, std::span<const float> x, std::span<float> y);

// The vectors of a conjugate gradient solver, whose length is a multiple of 16.
struct GradientSteps {
    explicit GradientSteps(std::size_t rows)
        : solution(rows), residual(rows), direction(rows), product(rows) {}

    void start(std::span<const float> right_side);

    // One iteration, once `product` holds the matrix times `direction`.
    void advance();

    std::vector<float> solution;
    std::vector<float> residual;
    std::vector<float> direction;
    std::vector<float> product;
    float norm = 0;  // of the residual, squared
};

}  // namespace tickproof::programs

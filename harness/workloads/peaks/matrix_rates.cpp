#include <fmt/format.h>

#include <array>
#include <bit>
#include <cmath>

#include "model/error.hpp"
#include "stats/random.hpp"
#include "workloads/linear_algebra.hpp"
#include "workloads/peaks/tuned_kernels.hpp"
#include "workloads/workload.hpp"

namespace tickproof {
namespace {

// One kernel at the size of the job's only variant, on seeded matrices that are written on the device.
class MatrixCommand : public Command {
public:
    Operation prepare(const NextLaunch& /*next*/) override {
        return op::Launch{kernel.get(), shape_.global, shape_.local};
    }

protected:
    MatrixCommand(TrialContext& context, const char* file, const char* name,
                  LaunchShape (*shape)(std::size_t))
        : driver(context.driver()),
          size(static_cast<std::size_t>(context.job().timing.variants.at(0).size)),
          seed(static_cast<std::uint32_t>(context.seed())),
          kernel(linear_algebra_kernel(driver, file, name)),
          context_(context),
          shape_(shape(size)) {}

    void write_with(const char* name, std::size_t items, const auto&... arguments) {
        const std::unique_ptr<Kernel> writer = peaks_kernel(context_, name);
        writer->set_all(arguments...);
        driver.untimed_queue().run(op::Launch{writer.get(), items, group_size(driver, *writer)});
    }

    std::unique_ptr<Buffer> small_numbers(std::size_t count, std::uint32_t own_seed) {
        std::unique_ptr<Buffer> buffer = poisoned_buffer(driver, count * sizeof(float));
        write_with("write_small_numbers", count, buffer, own_seed);
        return buffer;
    }
    static float small_number(std::uint32_t own_seed, std::size_t index) {
        return static_cast<float>(pattern_word(own_seed, index) >> 29U) - 3.5F;
    }

    DeviceContext& driver;
    std::size_t size;
    std::uint32_t seed;
    std::unique_ptr<Kernel> kernel;

private:
    TrialContext& context_;
    LaunchShape shape_;
};

class ProductRate : public MatrixCommand {
public:
    explicit ProductRate(TrialContext& context)
        : MatrixCommand(context, "product", "product", product_shape) {
        kernel->set_all(a_, b_, c_, static_cast<std::uint32_t>(size));
    }

    // The whole product would take the host minutes, so seeded entries of every tile are checked.
    void verify(std::span<Sample> /*samples*/) override {
        const std::size_t tiles = size / product_tile;
        Random random(seed);
        for (std::size_t check = 0; check < std::max<std::size_t>(tiles * tiles, 1024); ++check) {
            const std::size_t row = check / tiles % tiles * product_tile + random() % product_tile;
            const std::size_t column = check % tiles * product_tile + random() % product_tile;
            float expected = 0;
            for (std::size_t k = 0; k < size; ++k) {
                expected += small_number(seed, row * size + k) * small_number(~seed, k * size + column);
            }
            float found = NAN;
            driver.untimed_queue().run(
                op::Read{c_.get(), {(row * size + column) * sizeof found, sizeof found}, &found});
            if (found != expected) {
                throw WrongAnswer(
                    fmt::format("entry {},{} of the product is {}, not {}", row, column, found, expected));
            }
        }
    }

private:
    std::unique_ptr<Buffer> a_ = small_numbers(size * size, seed);
    std::unique_ptr<Buffer> b_ = small_numbers(size * size, ~seed);
    std::unique_ptr<Buffer> c_ = poisoned_buffer(driver, size* size * sizeof(float));
};

class CsrRate : public MatrixCommand {
public:
    explicit CsrRate(TrialContext& context) : MatrixCommand(context, "sparse", "csr_product", csr_shape) {
        write_with("write_stencil", size, row_starts_, columns_);
        kernel->set_all(row_starts_, columns_, values_, x_, y_, static_cast<std::uint32_t>(size));
    }

    void verify(std::span<Sample> /*samples*/) override {
        verify_buffer(driver, *y_, {0, size * sizeof(float)}, [this](std::size_t row) {
            float sum = 0;
            for (std::size_t entry = 0; entry < offsets.size(); ++entry) {
                sum += small_number(seed, offsets.size() * row + entry) *
                       small_number(~seed, (row + offsets.at(entry)) % size);
            }
            return std::bit_cast<std::uint32_t>(sum);
        });
    }

private:
    static constexpr std::array<std::ptrdiff_t, 7> offsets{-65536, -256, -1, 0, 1, 256, 65536};

    std::unique_ptr<Buffer> row_starts_ = poisoned_buffer(driver, (size + 1) * sizeof(std::uint32_t));
    std::unique_ptr<Buffer> columns_ = poisoned_buffer(driver, offsets.size() * size * sizeof(std::uint32_t));
    std::unique_ptr<Buffer> values_ = small_numbers(offsets.size() * size, seed);
    std::unique_ptr<Buffer> x_ = small_numbers(size, ~seed);
    std::unique_ptr<Buffer> y_ = poisoned_buffer(driver, size * sizeof(float));
};

const Registration<Workload> product_rate_workload{
    {.name = workload::ProductRate::name,
     .description = "A tiled product of square matrices that stay on the device.",
     .run = sample_command<ProductRate>}};
const Registration<Workload> csr_rate_workload{
    {.name = workload::CsrRate::name,
     .description = "A seven-point stencil in compressed sparse rows, times a vector.",
     .run = sample_command<CsrRate>}};

}  // namespace
}  // namespace tickproof

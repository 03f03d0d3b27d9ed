#include <fmt/format.h>

#include <array>
#include <bit>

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
    void prepare(std::size_t /*index*/, std::int64_t /*size*/) override {}

    cl_int enqueue(const Launch& launch) override {
        return clEnqueueNDRangeKernel(
            launch.queue, kernel(), static_cast<cl_uint>(shape_.global.dimensions()), nullptr, shape_.global,
            shape_.local, launch.wait_count, launch.wait_list, launch.event);
    }

protected:
    MatrixCommand(TrialContext& context, const char* file, const char* name,
                  LaunchShape (*shape)(std::size_t))
        : session(context.session()),
          size(static_cast<std::size_t>(context.job().timing.variants.at(0).size)),
          seed(static_cast<cl_uint>(context.seed())),
          kernel(linear_algebra_kernel(session, file, name)),
          shape_(shape(size)) {}

    template <typename... Arguments>
    static void set_arguments(cl::Kernel& target, const Arguments&... arguments) {
        cl_uint index = 0;
        (target.setArg(index++, arguments), ...);
    }

    template <typename... Arguments>
    void write_with(const char* name, std::size_t items, const Arguments&... arguments) {
        cl::Kernel writer = peaks_kernel(session, name);
        set_arguments(writer, arguments...);
        cl::Event done;
        session.queue().enqueueNDRangeKernel(writer, cl::NullRange, items, group_size(session, writer),
                                             nullptr, &done);
        done.wait();
    }

    cl::Buffer small_numbers(std::size_t count, cl_uint own_seed) {
        cl::Buffer buffer = poisoned_buffer(session, count * sizeof(float));
        write_with("write_small_numbers", count, buffer, own_seed);
        return buffer;
    }
    static float small_number(cl_uint own_seed, std::size_t index) {
        return static_cast<float>(pattern_word(own_seed, index) >> 29U) - 3.5F;
    }

    Session& session;
    std::size_t size;
    cl_uint seed;
    cl::Kernel kernel;

private:
    LaunchShape shape_;
};

class ProductRate : public MatrixCommand {
public:
    explicit ProductRate(TrialContext& context)
        : MatrixCommand(context, "product", "product", product_shape) {
        set_arguments(kernel, a_, b_, c_, static_cast<cl_uint>(size));
    }

    // The whole product would take the host minutes, so seeded entries of every tile are checked.
    void verify(std::span<Sample> /*samples*/) override {
        std::vector<float> found(size * size);
        session.queue().enqueueReadBuffer(c_, CL_TRUE, 0, found.size() * sizeof(float), found.data());
        const std::size_t tiles = size / product_tile;
        Random random(seed);
        for (std::size_t check = 0; check < std::max<std::size_t>(tiles * tiles, 1024); ++check) {
            const std::size_t row = check / tiles % tiles * product_tile + random() % product_tile;
            const std::size_t column = check % tiles * product_tile + random() % product_tile;
            float expected = 0;
            for (std::size_t k = 0; k < size; ++k) {
                expected += small_number(seed, row * size + k) * small_number(~seed, k * size + column);
            }
            if (found[row * size + column] != expected) {
                throw WrongAnswer(fmt::format("entry {},{} of the product is {}, not {}", row, column,
                                              found[row * size + column], expected));
            }
        }
    }

private:
    cl::Buffer a_ = small_numbers(size * size, seed);
    cl::Buffer b_ = small_numbers(size * size, ~seed);
    cl::Buffer c_ = poisoned_buffer(session, size* size * sizeof(float));
};

// The size is the number of rows, a power of two.
class CsrRate : public MatrixCommand {
public:
    explicit CsrRate(TrialContext& context) : MatrixCommand(context, "sparse", "csr_product", csr_shape) {
        write_with("write_stencil", size, row_starts_, columns_);
        set_arguments(kernel, row_starts_, columns_, values_, x_, y_, static_cast<cl_uint>(size));
    }

    void verify(std::span<Sample> /*samples*/) override {
        verify_buffer(session, y_, {0, size * sizeof(float)}, [this](std::size_t row) {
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

    cl::Buffer row_starts_ = poisoned_buffer(session, (size + 1) * sizeof(cl_uint));
    cl::Buffer columns_ = poisoned_buffer(session, offsets.size() * size * sizeof(cl_uint));
    cl::Buffer values_ = small_numbers(offsets.size() * size, seed);
    cl::Buffer x_ = small_numbers(size, ~seed);
    cl::Buffer y_ = poisoned_buffer(session, size * sizeof(float));
};

const Registration<Workload> product_rate_workload{
    {.name = "product_rate",
     .description = "A tiled product of square matrices that stay on the device.",
     .run = sample_command<ProductRate>}};
const Registration<Workload> csr_rate_workload{
    {.name = "csr_rate",
     .description = "A seven-point stencil in compressed sparse rows, times a vector.",
     .run = sample_command<CsrRate>}};

}  // namespace
}  // namespace tickproof

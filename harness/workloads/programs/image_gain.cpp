#include <algorithm>

#include "model/error.hpp"
#include "workloads/programs/host_versions.hpp"
#include "workloads/programs/program.hpp"
#include "workloads/workload.hpp"

namespace tickproof::programs {
namespace {

// Brightens a square RGBA picture of side `size`, a power of two, in several passes.
class PictureGain : public Program {
public:
    void run_on_host() override {
        for (int pass = 0; pass < passes; ++pass) {
            brighten(pass == 0 ? picture_ : expected_, expected_, factor);
        }
    }

    std::vector<Form> forms() override {
        return {{"copied", [this](CallTimer& calls) { run_copied(calls); }},
                {"resident", [this](CallTimer& calls) { run_resident(calls); }}};
    }

    void verify() override { verify_and_poison(answer_, expected_); }

protected:
    using Pixels = std::vector<std::uint32_t>;

    // In 256ths; small enough that most channels never saturate.
    static constexpr cl_uint factor = 272;

    PictureGain(TrialContext& context, std::size_t side, const char* file, const char* kernel)
        : side_(side),
          group_(common_group(context.driver(), file, {kernel})),
          file_(file),
          kernel_(kernel),
          picture_(seeded_words(side * side, context.seed())),
          expected_(side * side),
          answer_(side * side) {}

    virtual const cl::Memory& allocate(CallTimer& calls) = 0;
    virtual void upload(CallTimer& calls, const cl::Memory& memory, const Pixels& pixels) = 0;
    virtual void download(CallTimer& calls, const cl::Memory& memory, Pixels& pixels) = 0;
    virtual void launch(CallTimer& calls, cl::Kernel& kernel, const cl::Memory& from,
                        const cl::Memory& to) = 0;

    std::size_t side() const { return side_; }
    std::size_t group() const { return group_; }

private:
    // Even, so that the resident answer overwrites the input and no stale memory can pass for it.
    static constexpr int passes = 4;

    // Each pass is a self-contained call from host memory to host memory.
    void run_copied(CallTimer& calls) {
        cl::Kernel& kernel = calls.kernel(file_, kernel_);
        for (int pass = 0; pass < passes; ++pass) {
            const cl::Memory& from = allocate(calls);
            const cl::Memory& to = allocate(calls);
            upload(calls, from, pass == 0 ? picture_ : answer_);
            launch(calls, kernel, from, to);
            download(calls, to, answer_);
            calls.release_memory();
        }
    }

    void run_resident(CallTimer& calls) {
        cl::Kernel& kernel = calls.kernel(file_, kernel_);
        const std::array turns{&allocate(calls), &allocate(calls)};
        upload(calls, *turns[0], picture_);
        for (int pass = 0; pass < passes; ++pass) {
            launch(calls, kernel, *turns.at(pass % 2), *turns.at(1 - pass % 2));
        }
        download(calls, *turns[0], answer_);
    }

    std::size_t side_;
    std::size_t group_;
    const char* file_;
    const char* kernel_;
    Pixels picture_;
    Pixels expected_;
    Pixels answer_;
};

class BufferGain : public PictureGain {
public:
    BufferGain(TrialContext& context, std::size_t size) : PictureGain(context, size, "gain", "gain") {}

private:
    const cl::Memory& allocate(CallTimer& calls) override {
        return calls.buffer(side() * side() * sizeof(cl_uint));
    }
    void upload(CallTimer& calls, const cl::Memory& memory, const Pixels& pixels) override {
        calls.upload(memory, pixels);
    }
    void download(CallTimer& calls, const cl::Memory& memory, Pixels& pixels) override {
        calls.download(memory, pixels);
    }
    void launch(CallTimer& calls, cl::Kernel& kernel, const cl::Memory& from, const cl::Memory& to) override {
        const cl_ulong count = side() * side();
        calls.launch(kernel, count, group(), from, to, cl_ulong{0}, count, factor);
    }
};

class ImageGain : public PictureGain {
public:
    ImageGain(TrialContext& context, std::size_t size)
        : PictureGain(context, size, "programs", "gain_image") {}

private:
    // Every device with images must offer this format.
    const cl::Memory& allocate(CallTimer& calls) override {
        return calls.square_image(side(), {CL_RGBA, CL_UNSIGNED_INT8});
    }
    void upload(CallTimer& calls, const cl::Memory& memory, const Pixels& pixels) override {
        calls.upload_image(memory, side(), pixels.data());
    }
    void download(CallTimer& calls, const cl::Memory& memory, Pixels& pixels) override {
        calls.download_image(memory, side(), pixels.data());
    }
    void launch(CallTimer& calls, cl::Kernel& kernel, const cl::Memory& from, const cl::Memory& to) override {
        calls.launch(kernel, side() * side(), group(), from, to, static_cast<cl_uint>(side()), factor);
    }
};

void sweep_images(TrialContext& context) {
    const cl::Device& device = opencl_session(context.driver()).device();
    if (device.getInfo<CL_DEVICE_IMAGE_SUPPORT>() == CL_FALSE) {
        throw Unsupported("the device has no images");
    }
    const std::size_t largest_side = std::min(device.getInfo<CL_DEVICE_IMAGE2D_MAX_WIDTH>(),
                                              device.getInfo<CL_DEVICE_IMAGE2D_MAX_HEIGHT>());
    sweep_sizes(context, make_program<ImageGain>, static_cast<std::int64_t>(largest_side));
}

const Registration<Workload> buffer_gain_program{
    {.name = workload::Program("gain_buffer").name,
     .description = "Passes of image gain on buffers: allocated and copied for each, and resident.",
     .run = sweep<BufferGain>}};
const Registration<Workload> image_gain_program{
    {.name = workload::Program("gain_image").name,
     .description = "Passes of image gain on images: allocated and copied for each, and resident.",
     .run = sweep_images}};

}  // namespace
}  // namespace tickproof::programs

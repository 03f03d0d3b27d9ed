#include <algorithm>
#include <cmath>
#include <memory>

#include "device/opencl/session.hpp"
#include "model/units.hpp"
#include "stats/random.hpp"
#include "workloads/chain.hpp"
#include "workloads/pattern.hpp"
#include "workloads/user/contents.hpp"
#include "workloads/user/program.hpp"
#include "workloads/workload.hpp"

namespace tickproof::user {
namespace {

// Empties the device's caches by reading a buffer that none of them holds. Reading leaves no dirty lines,
// whose write-back the next kernel would pay for.
class CacheFlush {
public:
    CacheFlush(Session& session, const Device& device);

    std::size_t bytes() const { return bytes_; }
    void run();

private:
    Session& session_;
    std::size_t bytes_;
    cl::Buffer buffer_;
    cl::Kernel kernel_;
    std::size_t group_;
};

// The smallest part of a cache line that a GPU fetches.
constexpr std::size_t sector_bytes = 32;

// An H100 claims 4 MiB of cache and has 50 MB, and other cards have 256 MiB that they do not mention.
std::size_t flush_bytes(const Session& session, const Device& device) {
    const auto claimed =
        static_cast<std::int64_t>(session.device().getInfo<CL_DEVICE_GLOBAL_MEM_CACHE_SIZE>());
    const std::int64_t least = (device.kind == DeviceKind::cpu ? 64 : 512) * mebibyte;
    const std::int64_t bytes =
        std::min({std::max(2 * claimed, least), device.max_buffer_bytes, device.memory_bytes / 4});
    return static_cast<std::size_t>(bytes);
}

CacheFlush::CacheFlush(Session& session, const Device& device)
    : session_(session),
      bytes_(flush_bytes(session, device)),
      buffer_(patterned_buffer(session, bytes_, 0)),
      kernel_(session.kernel("pattern", "touch_pattern")),
      group_(group_size(session, kernel_)) {
    kernel_.setArg(0, buffer_);
    kernel_.setArg<cl_uint>(1, sector_bytes / sizeof(cl_uint));
}

void CacheFlush::run() {
    session_.queue().enqueueNDRangeKernel(kernel_, cl::NullRange, bytes_ / sector_bytes / group_ * group_,
                                          group_);
    session_.queue().finish();
}

// Launches the measured command, and in a variant of negative size a chain that lasts about as long. A
// timer's bias drifts within milliseconds and grows with the kernel's length, so only such a neighbour shares
// it.
class WithReference : public Command {
public:
    WithReference(TrialContext& context, Command& measured);

    void prepare(std::size_t index, std::int64_t size) override;
    cl_int enqueue(const Launch& launch) override { return next_->enqueue(launch); }
    void settle() override;
    void verify(std::span<Sample> samples) override;

private:
    Command& measured_;
    std::unique_ptr<Command> chain_;
    Command* next_ = nullptr;
    std::int64_t prepared_ns_ = 0;
    double measured_ns_ = 0;  // the host time of its last launch
    double steps_;
};

// Beyond this a bias is too small a share to be worth the time.
constexpr double longest_reference_ns = millisecond;
constexpr double fewest_reference_steps = 256;
constexpr double most_reference_steps = 1 << 20;

WithReference::WithReference(TrialContext& context, Command& measured)
    : measured_(measured), chain_(make_chain(context)), steps_(fewest_reference_steps) {
    context.trial().work.clear();  // the variants' sizes are not the chain's steps
}

void WithReference::prepare(std::size_t index, std::int64_t size) {
    next_ = size < 0 ? chain_.get() : &measured_;
    // In whole turns of the chain's loop, so that every launch runs the same instructions.
    next_->prepare(index, size < 0 ? std::llround(steps_ / 64) * 64 : size);
    prepared_ns_ = host_now_ns();
}

// Both host times include a launch, so scaling by their ratio closes in on equal lengths within a few turns.
void WithReference::settle() {
    const auto took_ns = static_cast<double>(host_now_ns() - prepared_ns_);
    if (next_ == &measured_) {
        measured_ns_ = std::min(took_ns, longest_reference_ns);
    } else {
        steps_ = std::clamp(steps_ * measured_ns_ / took_ns, fewest_reference_steps, most_reference_steps);
    }
    next_->settle();
}

void WithReference::verify(std::span<Sample> samples) {
    chain_->verify(samples);
    measured_.verify(samples);
}

// The kernel of a workload file, at the size of the job's first variant. Numbers: `cold` 1 empties the caches
// before each launch. Labels: `verified` and `in_place`, where they hold.
class UserKernel : public Command {
public:
    explicit UserKernel(TrialContext& context)
        : context_(context),
          session_(context.session()),
          description_(describe(context.job(), context.job().timing.variants.front().size)),
          program_(program_of(session_, context.job(), description_)) {
        Random random(context.seed());
        for (const Argument& argument : description_.arguments) {
            Slot& slot = slots_.emplace_back(Slot{.argument = &argument});
            if (argument.kind == Argument::Kind::buffer) {
                slot.initial = initial_bytes(argument, random());
                slot.buffer = cl::Buffer(session_.context(), CL_MEM_READ_WRITE, argument.bytes());
            }
            context.progress();
        }
        kernel_ = bound_kernel(description_.kernel);
        reset_buffers();
        if (context.job().number("cold") != 0) {
            // Filling it takes longer than a trial, so a worker's trials share it.
            static CacheFlush flush(session_, context.device());
            flush_ = &flush;
            context.record("flush_bytes", static_cast<std::int64_t>(flush.bytes()));
            flush.run();
        }
    }

    void prepare(std::size_t /*index*/, std::int64_t /*size*/) override {}

    cl_int enqueue(const Launch& launch) override { return enqueue_kernel(kernel_, launch); }

    void settle() override {
        if (flush_ != nullptr) {
            flush_->run();
        }
    }

    // What the timed launches left is checked, unless they fed on their own output: then one launch on
    // fresh inputs is.
    void verify(std::span<Sample> /*samples*/) override {
        bool in_place = inputs_changed();
        if (in_place || std::ranges::any_of(description_.arguments, [](const Argument& argument) {
                return argument.init && argument.expect;
            })) {
            run_afresh(kernel_);
            in_place = in_place || inputs_changed();
        }
        if (in_place) {
            context_.trial().labels["in_place"] = "yes";
        }
        // A reference kernel overwrites the buffers, so all are read first.
        std::map<std::size_t, std::string> outputs;
        for (std::size_t index = 0; index < slots_.size(); ++index) {
            if (slots_[index].argument->expect) {
                outputs[index] = read_back(slots_[index]);
            }
        }
        for (const auto& [index, found] : outputs) {
            const Slot& slot = slots_[index];
            const std::string expected = expected_bytes(slot);
            require_close(*slot.argument, index, found, expected);
            // An expectation that doing nothing would meet proves nothing.
            if (expected != slot.initial) {
                context_.trial().labels["verified"] = "yes";
            }
        }
    }

private:
    struct Slot {
        const Argument* argument = nullptr;
        std::string initial;
        cl::Buffer buffer;
    };

    cl::Kernel bound_kernel(const std::string& name) const {
        cl::Kernel kernel(program_, name.c_str());
        for (cl_uint index = 0; index < slots_.size(); ++index) {
            set_argument(kernel, index, *slots_[index].argument, slots_[index].buffer);
        }
        return kernel;
    }

    cl_int enqueue_kernel(const cl::Kernel& kernel, const Launch& launch) const {
        const std::vector<std::size_t>& global = description_.global.items;
        const std::vector<std::size_t>& local = description_.local.items;
        return clEnqueueNDRangeKernel(launch.queue, kernel(), static_cast<cl_uint>(global.size()), nullptr,
                                      global.data(), local.empty() ? nullptr : local.data(),
                                      launch.wait_count, launch.wait_list, launch.event);
    }

    void reset_buffers() {
        for (const Slot& slot : slots_) {
            if (!slot.initial.empty()) {
                session_.queue().enqueueWriteBuffer(slot.buffer, CL_TRUE, 0, slot.initial.size(),
                                                    slot.initial.data());
            }
        }
        session_.queue().finish();
        context_.progress();
    }

    void run_afresh(const cl::Kernel& kernel) {
        reset_buffers();
        cl::Event done;
        check(enqueue_kernel(kernel, {.queue = session_.queue()(), .event = &done()}),
              "clEnqueueNDRangeKernel");
        done.wait();
    }

    std::string read_back(const Slot& slot) {
        std::string bytes(slot.initial.size(), '\0');
        session_.queue().enqueueReadBuffer(slot.buffer, CL_TRUE, 0, bytes.size(), bytes.data());
        context_.progress();
        return bytes;
    }

    bool inputs_changed() {
        return std::ranges::any_of(slots_, [this](const Slot& slot) {
            return slot.argument->init && read_back(slot) != slot.initial;
        });
    }

    std::string expected_bytes(const Slot& slot) {
        const Content& expect = *slot.argument->expect;
        if (expect.kind != Content::Kind::kernel) {
            return bytes_of(*slot.argument, expect);
        }
        run_afresh(bound_kernel(expect.name));
        return read_back(slot);
    }

    TrialContext& context_;
    Session& session_;
    Description description_;
    cl::Program program_;
    std::vector<Slot> slots_;
    cl::Kernel kernel_;
    CacheFlush* flush_ = nullptr;
};

// Tries the file at every size, and labels the trial with any `mistake` and its `remedy`.
void rehearse(TrialContext& context) {
    try {
        for (const int size : context.job().lists.at("sizes")) {
            const Description description = describe(context.job(), size);
            require_fit(context.session(), program_of(context.session(), context.job(), description),
                        description);
        }
    } catch (const Error& mistake) {
        context.trial().labels = {{"mistake", mistake.what()}, {"remedy", mistake.remedy()}};
    }
}

void run_user_kernel(TrialContext& context) {
    if (context.job().number("rehearsal") != 0) {
        rehearse(context);
    } else if (context.job().timing.variants.size() == 1) {
        sample_command<UserKernel>(context);
    } else {
        UserKernel kernel(context);
        WithReference paired(context, kernel);
        context.sample(paired);
    }
}

const Registration<Workload> user_workload{
    {.name = "user",
     .description = "Your own kernel, from the file given with --workload.",
     .run = run_user_kernel}};

}  // namespace

}  // namespace tickproof::user

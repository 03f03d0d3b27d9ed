#include <algorithm>
#include <cmath>
#include <memory>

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
    CacheFlush(DeviceContext& driver, const Device& device)
        : queue_(driver.untimed_queue()),
          bytes_(bytes_to_read(driver, device)),
          buffer_(patterned_buffer(driver, bytes_, 0)),
          kernel_(driver.kernel("pattern", "touch_pattern", "")),
          group_(group_size(driver, *kernel_)) {
        kernel_->set_all(buffer_, std::uint32_t{sector_bytes / sizeof(std::uint32_t)});
    }

    std::size_t bytes() const { return bytes_; }

    void run() {
        queue_.enqueue(op::Launch{kernel_.get(), bytes_ / sector_bytes / group_ * group_, group_}, nullptr,
                       0);
        queue_.finish();
    }

private:
    // The smallest part of a cache line that a GPU fetches.
    static constexpr std::size_t sector_bytes = 32;

    // An H100 claims 4 MiB of cache and has 50 MB, and other cards have 256 MiB that they do not mention.
    static std::size_t bytes_to_read(const DeviceContext& driver, const Device& device) {
        const auto claimed = static_cast<std::int64_t>(driver.limits().cache_bytes);
        const std::int64_t least = (device.kind == DeviceKind::cpu ? 64 : 512) * mebibyte;
        return static_cast<std::size_t>(
            std::min({std::max(2 * claimed, least), device.max_buffer_bytes, device.memory_bytes / 4}));
    }

    Queue& queue_;
    std::size_t bytes_;
    std::unique_ptr<Buffer> buffer_;
    std::unique_ptr<Kernel> kernel_;
    std::size_t group_;
};

// Launches the measured command, and as the reference a chain that lasts about as long. A timer's bias drifts
// within milliseconds and grows with the kernel's length, so only such a neighbour shares it.
class WithReference : public Command {
public:
    WithReference(TrialContext& context, Command& measured)
        : measured_(measured), chain_(make_chain(context, {.own_clock = true})) {
        context.trial().work.clear();  // the variants' sizes are not the chain's steps
    }

    Operation prepare(const NextLaunch& next) override {
        const bool reference = next.kind == VariantKind::reference;
        next_ = reference ? chain_.get() : &measured_;
        // In whole turns of the chain's loop, so that every launch runs the same instructions.
        const Operation operation = next_->prepare(
            {.index = next.index, .size = reference ? std::llround(steps_ / 64) * 64 : next.size});
        prepared_ns_ = host_now_ns();
        return operation;
    }

    // Both host times include a launch, so scaling by their ratio closes in on equal lengths within a few
    // turns.
    void settle() override {
        const auto took_ns = static_cast<double>(host_now_ns() - prepared_ns_);
        if (next_ == &measured_) {
            measured_ns_ = std::min(took_ns, longest_reference_ns);
        } else {
            steps_ = std::clamp(steps_ * measured_ns_ / took_ns, fewest_steps, most_steps);
        }
        next_->settle();
    }

    void verify(std::span<Sample> samples) override {
        chain_->verify(samples);
        measured_.verify(samples);
    }

private:
    // Beyond this a bias is too small a share to be worth the time.
    static constexpr double longest_reference_ns = millisecond;
    static constexpr double fewest_steps = 256;
    static constexpr double most_steps = 1 << 20;

    Command& measured_;
    std::unique_ptr<Command> chain_;
    Command* next_ = nullptr;
    std::int64_t prepared_ns_ = 0;
    double measured_ns_ = 0;  // the host time of its last launch
    double steps_ = fewest_steps;
};

// Labels the trial `verified` and `in_place`, where they hold.
class UserKernel : public Command {
public:
    explicit UserKernel(TrialContext& context)
        : context_(context),
          driver_(context.driver()),
          user_(context.parameters<workload::UserKernel>()),
          description_(describe(user_, context.job().timing.variants.front().size)),
          program_(program_of(driver_, user_, description_)) {
        Random random(context.seed());
        for (const Argument& argument : description_.arguments) {
            Slot& slot = slots_.emplace_back(Slot{.argument = &argument});
            if (argument.kind == Argument::Kind::buffer) {
                slot.initial = initial_bytes(argument, random());
                slot.buffer = driver_.allocate(argument.bytes());
            }
            context.progress();
        }
        kernel_ = bound_kernel(description_.kernel);
        reset_buffers();
        if (user_.cold) {
            // Filling it takes longer than a trial, so a worker's trials share it.
            static CacheFlush flush(driver_, context.device());
            flush_ = &flush;
            context.record("flush_bytes", static_cast<std::int64_t>(flush.bytes()));
            flush.run();
        }
    }

    Operation prepare(const NextLaunch& /*next*/) override { return launch_of(*kernel_); }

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
            run_afresh(*kernel_);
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
        std::unique_ptr<Buffer> buffer;
    };

    std::unique_ptr<Kernel> bound_kernel(const std::string& name) const {
        std::unique_ptr<Kernel> kernel = program_.kernel(name);
        for (unsigned index = 0; index < slots_.size(); ++index) {
            set_argument(*kernel, index, *slots_[index].argument, slots_[index].buffer.get());
        }
        return kernel;
    }

    Operation launch_of(Kernel& kernel) const {
        return op::Launch{&kernel, WorkSize(description_.global.items), WorkSize(description_.local.items)};
    }

    void reset_buffers() {
        for (const Slot& slot : slots_) {
            if (!slot.initial.empty()) {
                driver_.untimed_queue().run(
                    op::Write{slot.buffer.get(), {0, slot.initial.size()}, slot.initial.data()});
            }
        }
        context_.progress();
    }

    void run_afresh(Kernel& kernel) {
        reset_buffers();
        driver_.untimed_queue().run(launch_of(kernel));
    }

    std::string read_back(const Slot& slot) {
        std::string bytes(slot.initial.size(), '\0');
        driver_.untimed_queue().run(op::Read{slot.buffer.get(), {0, bytes.size()}, bytes.data()});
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
        run_afresh(*bound_kernel(expect.name));
        return read_back(slot);
    }

    TrialContext& context_;
    DeviceContext& driver_;
    workload::UserKernel user_;
    Description description_;
    const KernelProgram& program_;
    std::vector<Slot> slots_;
    std::unique_ptr<Kernel> kernel_;
    CacheFlush* flush_ = nullptr;
};

// Tries the file at every size.
void rehearse(TrialContext& context, const workload::UserKernel& user) {
    DeviceContext& driver = context.driver();
    try {
        for (const int size : user.sizes) {
            const Description description = describe(user, size);
            require_fit(context.device(), driver.limits(), program_of(driver, user, description),
                        description);
        }
    } catch (const Error& mistake) {
        Trial& trial = context.trial();
        trial.status = Status::bad_input;
        trial.message = mistake.what();
        trial.remedy = mistake.remedy();
    }
}

void run_user_kernel(TrialContext& context) {
    if (const auto user = context.parameters<workload::UserKernel>(); user.rehearsal) {
        rehearse(context, user);
    } else if (context.job().timing.variants.size() == 1) {
        sample_command<UserKernel>(context);
    } else {
        UserKernel kernel(context);
        WithReference paired(context, kernel);
        context.sample(paired);
    }
}

const Registration<Workload> user_workload{
    {.name = workload::UserKernel::name,
     .description = "Your own kernel, from the file given with --workload.",
     .run = run_user_kernel}};

}  // namespace

}  // namespace tickproof::user

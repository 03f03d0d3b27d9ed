#include <algorithm>
#include <memory>

#include "stats/random.hpp"
#include "workloads/user/cache_flush.hpp"
#include "workloads/user/contents.hpp"
#include "workloads/user/program.hpp"
#include "workloads/user/with_references.hpp"
#include "workloads/workload.hpp"

namespace tickproof::user {
namespace {

Description description_of(const TrialContext& context, const workload::UserKernel& user) {
    return describe(parse_workload(user.description, user.file).top(), {user.axes, user.values},
                    is_cuda(context.device()));
}

// Launches the file's kernels in turn, and puts back the inputs that they change. Labels the trial
// `verified`, `restored` and `in_place`, where they hold.
class UserKernel : public Command {
public:
    explicit UserKernel(TrialContext& context)
        : context_(context),
          driver_(context.driver()),
          queue_(driver_.untimed_queue()),
          user_(context.parameters<workload::UserKernel>()),
          description_(description_of(context, user_)),
          program_(program_of(driver_, user_, description_)) {
        Random random(context.seed());
        for (const Argument& argument : description_.arguments) {
            initial_.push_back(argument.holds_data() ? initial_bytes(argument, random()) : "");
            memory_.push_back(argument.holds_data() ? allocate_argument(driver_, argument) : nullptr);
            context.progress();
        }
        for (const DescribedLaunch& launch : description_.launches) {
            kernels_.push_back(bound_kernel(program_, description_, launch, memory_));
        }
        reset_buffers();
        try_launches();
        first_outputs_ = read_outputs();
        keep_changed_inputs();
        keep_outputs_fresh();
        reset_buffers();
        if (user_.cold) {
            // Filling it takes longer than a trial, so a worker's trials share it.
            static const CacheFlush flush(driver_, context.device());
            flush_ = &flush;
            context.record("flush_bytes", static_cast<std::int64_t>(flush.bytes()));
            queue_.run(flush.launch());
        }
    }

    Operation prepare(const NextLaunch& next) override {
        if (next.kind == VariantKind::flush) {
            // The first of two takes the kernel's writes out of the caches, so restoring waits for it.
            restores_next_ = !std::exchange(flushed_, !flushed_);
            return flush_->launch();
        }
        const std::size_t index = std::exchange(next_launch_, (next_launch_ + 1) % kernels_.size());
        restores_next_ = next_launch_ == 0 && flush_ == nullptr;
        return launch_of(*kernels_[index], description_.launches[index]);
    }

    void settle() override {
        if (restores_next_ && !originals_.empty()) {
            restore_all();
            if (flush_ != nullptr) {
                queue_.run(flush_->launch());
            }
        }
    }

    // The first pass, on fresh buffers, is checked. So is what the timed launches left, unless it was put
    // back or they fed on it.
    void verify(std::span<Sample> /*samples*/) override {
        const bool in_place = !changed_inputs().empty();
        if (in_place) {
            context_.trial().labels["in_place"] = "yes";
        }
        // A reference kernel overwrites the buffers, so all are read first.
        const std::map<std::size_t, std::string> last_outputs = read_outputs();
        for (const auto& [index, first] : first_outputs_) {
            const Argument& argument = description_.arguments[index];
            const std::string expected = expected_bytes(index);
            require_close(argument, index, first, expected);
            if (const std::string& last = last_outputs.at(index);
                !in_place && !originals_.contains(index) && last != first) {
                require_close(argument, index, last, expected);
            }
            if (!is_own_reference(index) && demands_work(argument, initial_[index], expected)) {
                context_.trial().labels["verified"] = "yes";
            }
        }
    }

private:
    bool is_own_reference(std::size_t index) const {
        const auto reference = description_.references.find(index);
        return reference != description_.references.end() &&
               std::ranges::count(description_.launches, reference->second.kernel, &DescribedLaunch::kernel) >
                   0;
    }

    std::map<std::size_t, std::string> read_outputs() {
        std::map<std::size_t, std::string> outputs;
        for (std::size_t index = 0; index < memory_.size(); ++index) {
            if (description_.arguments[index].expect) {
                outputs[index] = read_back(index);
            }
        }
        return outputs;
    }

    static Operation launch_of(Kernel& kernel, const DescribedLaunch& launch) {
        return op::Launch{&kernel, WorkSize(launch.global.items), WorkSize(launch.local.items)};
    }

    std::int64_t host_time_of_a_pass() {
        const std::int64_t begin_ns = host_now_ns();
        for (std::size_t index = 0; index < kernels_.size(); ++index) {
            queue_.run(launch_of(*kernels_[index], description_.launches[index]));
            context_.progress();
        }
        return host_now_ns() - begin_ns;
    }

    // A launch that the call itself refuses leaves the context sound, so a sweep can go on.
    void try_launches() {
        for (std::size_t index = 0; index < kernels_.size(); ++index) {
            try {
                queue_.enqueue(launch_of(*kernels_[index], description_.launches[index]), nullptr, 0);
            } catch (const Error& refusal) {
                if (!user_.is_sweep()) {
                    throw;
                }
                throw Unsupported(refusal.problem());
            }
            queue_.finish();
            context_.progress();
        }
    }

    void write(const Buffer& buffer, std::size_t index) {
        queue_.run(op::Write{&buffer, {0, initial_[index].size()}, initial_[index].data()});
    }

    void reset_buffers() {
        for (std::size_t index = 0; index < memory_.size(); ++index) {
            if (memory_[index]) {
                write(*memory_[index], index);
            }
        }
        context_.progress();
    }

    std::string read_back(std::size_t index) {
        std::string bytes(initial_[index].size(), '\0');
        queue_.run(op::Read{memory_[index].get(), {0, bytes.size()}, bytes.data()});
        context_.progress();
        return bytes;
    }

    std::vector<std::size_t> changed_inputs() {
        std::vector<std::size_t> changed;
        for (std::size_t index = 0; index < memory_.size(); ++index) {
            if (description_.arguments[index].init && read_back(index) != initial_[index]) {
                changed.push_back(index);
            }
        }
        return changed;
    }

    // After one pass.
    void keep_changed_inputs() {
        auto room_bytes = static_cast<std::size_t>(context_.device().memory_bytes / 2);
        for (const std::string& bytes : initial_) {
            room_bytes -= std::min(room_bytes, bytes.size());
        }
        for (const std::size_t index : changed_inputs()) {
            const Argument& argument = description_.arguments[index];
            if (!argument.restore) {
                continue;
            }
            context_.trial().labels["restored"] = "yes";
            std::unique_ptr<Buffer>& original = originals_[index];
            if (argument.kind == Argument::Kind::buffer && argument.bytes() <= room_bytes) {
                room_bytes -= argument.bytes();
                write(*(original = driver_.allocate(argument.bytes())), index);
            }
        }
    }

    // A kernel may skip what its output holds already, which leaves no trace but in its time. Poisoning
    // disturbs the caches, so warm launches get it only then.
    void keep_outputs_fresh() {
        std::vector<std::size_t> outputs;
        for (std::size_t index = 0; index < memory_.size(); ++index) {
            if (memory_[index] && !description_.arguments[index].init &&
                description_.arguments[index].restore) {
                outputs.push_back(index);
            }
        }
        const auto repeats_far_faster = [&] {
            constexpr std::int64_t far = 3;
            restore_all();
            std::ranges::for_each(outputs, [this](std::size_t index) { restore(index, nullptr); });
            const std::int64_t fresh_ns = host_time_of_a_pass();
            restore_all();
            return fresh_ns > far * host_time_of_a_pass();
        };
        if (outputs.empty()) {
            return;
        }
        // Thrice, since the host can delay any one pass.
        const bool reads_them =
            !user_.cold && repeats_far_faster() && repeats_far_faster() && repeats_far_faster();
        if (reads_them) {
            context_.trial().labels["restored"] = "yes";
        }
        for (const std::size_t index : user_.cold || reads_them ? outputs : std::vector<std::size_t>{}) {
            originals_[index] = nullptr;
        }
    }

    void restore(std::size_t index, const Buffer* original) {
        const Argument& argument = description_.arguments[index];
        const Region whole{0, argument.bytes()};
        if (original != nullptr) {
            queue_.run(op::Copy{original, memory_[index].get(), whole});
        } else if (!argument.init && argument.kind == Argument::Kind::buffer &&
                   whole.bytes % sizeof(std::uint32_t) == 0) {
            queue_.run(
                op::Fill{memory_[index].get(), whole, 0x01010101U * static_cast<std::uint8_t>(poison_byte)});
        } else {
            write(*memory_[index], index);
        }
    }

    void restore_all() {
        for (const auto& [index, original] : originals_) {
            restore(index, original.get());
        }
    }

    std::string expected_bytes(std::size_t index) {
        const Argument& argument = description_.arguments[index];
        if (argument.expect->kind != Content::Kind::kernel) {
            return bytes_of(argument, *argument.expect);
        }
        const DescribedLaunch& reference = description_.references.at(index);
        reset_buffers();
        queue_.run(launch_of(*bound_kernel(program_, description_, reference, memory_), reference));
        return read_back(index);
    }

    TrialContext& context_;
    DeviceContext& driver_;
    Queue& queue_;
    workload::UserKernel user_;
    Description description_;
    const KernelProgram& program_;
    std::vector<std::string> initial_;  // these two are by argument
    std::vector<std::unique_ptr<Buffer>> memory_;
    // Of the buffers to restore. Null where the device holds no copy.
    std::map<std::size_t, std::unique_ptr<Buffer>> originals_;
    std::map<std::size_t, std::string> first_outputs_;
    std::vector<std::unique_ptr<Kernel>> kernels_;
    const CacheFlush* flush_ = nullptr;
    std::size_t next_launch_ = 0;
    bool flushed_ = false;
    bool restores_next_ = false;
};

void rehearse(TrialContext& context, const workload::UserKernel& user) {
    DeviceContext& driver = context.driver();
    Trial& trial = context.trial();
    try {
        const Description description = description_of(context, user);
        const KernelProgram& program = program_of(driver, user, description);
        require_fit(context.device(), driver, program, description);
        trial.labels["compiler"] = program.compiler();
    } catch (const Error& mistake) {
        trial.status = Status::bad_input;
        trial.message = mistake.problem();
        trial.remedy = mistake.remedy();
    }
}

void run_user_kernel(TrialContext& context) {
    const auto user = context.parameters<workload::UserKernel>();
    if (!user.refusal.empty()) {
        context.trial().status = user.point.empty() ? Status::bad_input : Status::unsupported;
        context.trial().message = user.refusal;
    } else if (user.rehearsal) {
        rehearse(context, user);
    } else if (std::ranges::count(context.job().timing.variants, VariantKind::reference, &Variant::kind) ==
               0) {
        sample_command<UserKernel>(context);
    } else {
        UserKernel kernel(context);
        WithReferences paired(context, kernel);
        context.sample(paired);
    }
}

const Registration<Workload> user_workload{
    {.name = workload::UserKernel::name,
     .description = "Your own kernel, from the file given with --workload.",
     .run = run_user_kernel}};

}  // namespace
}  // namespace tickproof::user

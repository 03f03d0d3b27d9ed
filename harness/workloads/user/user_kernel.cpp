#include <algorithm>

#include "stats/random.hpp"
#include "workloads/command.hpp"
#include "workloads/registry.hpp"
#include "workloads/user/cache_flush.hpp"
#include "workloads/user/contents.hpp"
#include "workloads/user/program.hpp"
#include "workloads/user/with_reference.hpp"

namespace tickproof::user {
namespace {

// The kernel of a workload file, at the size of the job's first arm. Numbers: `cold` 1 empties the caches
// before each launch. Labels: `verified` and `in_place`, where they hold.
class UserKernel : public Command {
public:
    explicit UserKernel(Bench& bench)
        : bench_(bench),
          session_(bench.session()),
          description_(describe(bench.job(), bench.job().timing.arms.front().size)),
          program_(program_of(session_, bench.job(), description_)) {
        Random random(bench.seed());
        for (const Argument& argument : description_.arguments) {
            Slot& slot = slots_.emplace_back(Slot{.argument = &argument});
            if (argument.kind == Argument::Kind::buffer) {
                slot.initial = initial_bytes(argument, random());
                slot.buffer = cl::Buffer(session_.context(), CL_MEM_READ_WRITE, argument.bytes());
            }
            bench.progress();
        }
        kernel_ = bound_kernel(description_.kernel);
        reset_buffers();
        if (bench.job().number("cold") != 0) {
            // Filling it takes longer than a trial, so a worker's trials share it.
            static CacheFlush flush(session_, bench.device());
            flush_ = &flush;
            bench.record("flush_bytes", static_cast<std::int64_t>(flush.bytes()));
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
            bench_.trial().labels["in_place"] = "yes";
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
                bench_.trial().labels["verified"] = "yes";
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
        bench_.progress();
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
        bench_.progress();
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

    Bench& bench_;
    Session& session_;
    Description description_;
    cl::Program program_;
    std::vector<Slot> slots_;
    cl::Kernel kernel_;
    CacheFlush* flush_ = nullptr;
};

// Tries the file at every size, and labels the trial with any `mistake` and its `remedy`.
void rehearse(Bench& bench) {
    try {
        for (const int size : bench.job().lists.at("sizes")) {
            const Description description = describe(bench.job(), size);
            require_fit(bench.session(), program_of(bench.session(), bench.job(), description), description);
        }
    } catch (const Error& mistake) {
        bench.trial().labels = {{"mistake", mistake.what()}, {"remedy", mistake.remedy()}};
    }
}

void run_user_kernel(Bench& bench) {
    if (bench.job().number("rehearsal") != 0) {
        rehearse(bench);
    } else if (bench.job().timing.arms.size() == 1) {
        sample_command<UserKernel>(bench);
    } else {
        UserKernel kernel(bench);
        WithReference paired(bench, kernel);
        bench.sample(paired);
    }
}

const Registration<Workload> user_workload{
    {.name = "user",
     .description = "Your own kernel, from the file given with --workload.",
     .run = run_user_kernel}};

}  // namespace
}  // namespace tickproof::user

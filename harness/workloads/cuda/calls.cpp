// What it costs to make CUDA's objects, to ask about them, to wait for them and to let them go.

#include <random>

#include "device/cuda/backend.hpp"
#include "device/cuda/objects.hpp"
#include "workloads/api_calls.hpp"
#include "workloads/stepper.hpp"

namespace tickproof::cuda {
namespace {

// It opens the context, if no trial has yet.
int card_of(TrialContext& context) {
    context.driver();
    int card = 0;
    api().cuCtxGetDevice(&card);
    return card;
}

// The primary context stays alive, so the driver's own start and shutdown are no part of these.
void time_contexts(TrialContext& context) {
    const int card = card_of(context);
    time_lifetimes(context, "context", [&] { return create(api().cuCtxCreate_v2, wait_auto, card); });
}

// Fills the device memory, and checks it by copying it to `host`.
void use_memory(TrialContext& context, Address memory, std::span<std::uint32_t> host,
                const char* series = nullptr) {
    CUstream_st* const stream = untimed_stream(context.driver());
    const std::uint32_t word = scramble(host.front() | 1U);
    const auto fill = [&] {
        api().cuMemsetD32Async(memory, word, host.size(), stream);
        api().cuStreamSynchronize(stream);
    };
    series == nullptr ? fill() : context.timed(series, fill);
    api().cuMemcpyDtoH_v2(host.data(), memory, host.size_bytes());
    verify_memory(host.data(), {0, host.size_bytes()}, [word](std::size_t /*index*/) { return word; });
}

void time_memory(TrialContext& context) {
    const auto bytes = static_cast<std::size_t>(context.parameters<workload::Objects>().bytes);
    CUstream_st* const stream = untimed_stream(context.driver());
    std::vector<std::uint32_t> pageable(bytes / sizeof(std::uint32_t),
                                        static_cast<std::uint32_t>(context.seed()));
    time_lifetimes(
        context, "buffer", [&] { return std::make_unique<DeviceMemory>(bytes); },
        [&](const auto& memory) { use_memory(context, memory->address(), pageable, "buffer_first_use_ns"); });

    const DeviceMemory source(bytes);
    time_lifetimes(
        context, "pinned_buffer", [&] { return create(api().cuMemHostAlloc, bytes, 0); },
        [&](const Owned<void>& memory) {
            const std::span words(static_cast<std::uint32_t*>(memory.get()), pageable.size());
            words.front() = pageable.front() += 2;
            use_memory(context, source.address(), words);
        });
    time_lifetimes(
        context, "registered_buffer",
        [&] {
            api().cuMemHostRegister_v2(pageable.data(), bytes, 0);
            return std::shared_ptr<void>(pageable.data(),
                                         [](void* memory) { api().cuMemHostUnregister.status(memory); });
        },
        [&](const auto& /*registration*/) { use_memory(context, source.address(), pageable); });

    if (device_attribute(device_has_pools, card_of(context)) != 0) {
        Address pooled = 0;
        const auto allocate = [&] {
            api().cuMemAllocAsync(&pooled, bytes, stream);
            return std::shared_ptr<void>(
                &pooled, [&](void* /*address*/) { api().cuMemFreeAsync.status(pooled, stream); });
        };
        allocate();  // the first makes the pool
        time_lifetimes(context, "pooled_buffer", allocate,
                       [&](const auto& /*allocation*/) { use_memory(context, pooled, pageable); });
        api().cuStreamSynchronize(stream);
    }
}

// Under lazy loading, a kernel reaches the card only when it is first asked for or launched.
void time_modules(TrialContext& context) {
    DeviceContext& driver = context.driver();
    const ProgramSource ptx{built_in_ptx("pattern")};
    const std::unique_ptr<Buffer> word = poisoned_buffer(driver, sizeof(std::uint32_t));
    auto seed = static_cast<std::uint32_t>(context.seed());
    driver.build(ptx);  // fills the driver's cache
    time_lifetimes(
        context, "module", [&] { return driver.build(ptx); },
        [&](const std::unique_ptr<KernelProgram>& module) {
            context.timed("module_first_launch_ns", [&] {
                const std::unique_ptr<Kernel> kernel = module->kernel("write_pattern");
                kernel->set_all(word, std::uint64_t{1}, ++seed);
                driver.untimed_queue().run(op::Launch{kernel.get(), 1, 1});
            });
            verify_buffer(driver, *word, {0, sizeof seed},
                          [&](std::size_t index) { return pattern_word(seed, index); });
        });
}

void time_objects(TrialContext& context) {
    context.driver();
    time_lifetimes(context, "stream", [] { return create(api().cuStreamCreate, 0); });
    time_lifetimes(context, "event", [] { return create(api().cuEventCreate, 0); });
    time_modules(context);
    time_memory(context);
}

void time_cheap_calls(TrialContext& context) {
    int card = card_of(context);
    CUstream_st* const stream = untimed_stream(context.driver());
    const DeviceMemory memory(sizeof(std::uint32_t));
    const std::array events{create(api().cuEventCreate, 0), create(api().cuEventCreate, 0),
                            create(api().cuEventCreate, 0)};
    api().cuEventRecord(events[0].get(), stream);
    api().cuEventRecord(events[1].get(), stream);
    api().cuStreamSynchronize(stream);
    int number = 0;
    float milliseconds = 0;
    std::array<std::size_t, 2> bytes{};
    time_bursts(context,
                {{"cuCtxGetDevice", [&] { api().cuCtxGetDevice(&card); }},
                 {"cuDeviceGetAttribute", [&] { device_attribute(device_multiprocessors, card); }},
                 {"cuEventCreate", [] { create(api().cuEventCreate, 0); }},
                 // Whether it gives a time is for the timers' checks to say.
                 {"cuEventElapsedTime",
                  [&] { api().cuEventElapsedTime.status(&milliseconds, events[0].get(), events[1].get()); }},
                 {"cuEventQuery", [&] { api().cuEventQuery(events[1].get()); }},
                 {"cuEventRecord", [&] { api().cuEventRecord(events[2].get(), stream); }},
                 {"cuMemGetInfo", [&] { api().cuMemGetInfo_v2(&bytes.front(), &bytes.back()); }},
                 {"cuPointerGetAttribute",
                  [&] { api().cuPointerGetAttribute(&number, pointer_memory_type, memory.address()); }},
                 {"cuStreamSynchronize", [&] { api().cuStreamSynchronize(stream); }}});
    // This one asks the card, and takes as long as a burst of the others.
    for (std::int64_t call = 0; call < context.parameters<workload::CheapCalls>().bursts; ++call) {
        context.timed("clock_rate_call_ns", [&] { device_attribute(device_clock_rate, card); });
    }
}

void time_builds(TrialContext& context) {
    DeviceContext& driver = context.driver();
    const auto parameters = context.parameters<workload::Builds>();
    for (std::int64_t build = parameters.warm_up ? -1 : 0; build < parameters.builds; ++build) {
        // Not from the seed, or a run that is repeated would find its programs cached.
        const ProgramSource ptx{fmt::format("{}\n.visible .global .u32 salt = {};\n", built_in_ptx("advance"),
                                            parameters.unseen ? std::random_device()() : 1)};
        const std::unique_ptr<KernelProgram> module =
            context.timed(build < 0 ? "warm_up_build_ns" : "build_ns", [&] { return driver.build(ptx); });
        Stepper stepper(driver, driver.untimed_queue(), module->kernel("advance"), context.seed(), 1);
        stepper.launch();
        stepper.verify();
    }
}

// The flags are those of this worker's context, and of no other process.
void time_waits(TrialContext& context) {
    const auto parameters = context.parameters<workload::Waiting>();
    const int card = card_of(context);
    CUstream_st* const stream = untimed_stream(context.driver());
    Stepper stepper = warm_stepper(context.driver(), context.seed(), parameters.steps);
    const Owned<CUevent_st> blocking = create(api().cuEventCreate, event_blocks);
    for (std::int64_t round = 0; round < parameters.rounds; ++round) {
        // The default comes last, and so stays.
        for (const auto& [way, flags] : {std::pair("spin", wait_spin), std::pair("yield", wait_yield),
                                         std::pair("block", wait_block), std::pair("auto", wait_auto)}) {
            api().cuDevicePrimaryCtxSetFlags_v2(card, flags);
            time_wait(context, way, [&] {
                stepper.launch();
                api().cuStreamSynchronize(stream);
            });
        }
        time_wait(context, "blocking_event", [&] {
            stepper.launch();
            api().cuEventRecord(blocking.get(), stream);
            api().cuEventSynchronize(blocking.get());
        });
    }
    stepper.verify();
}

}  // namespace
}  // namespace tickproof::cuda

const tickproof::ApiCalls tickproof::cuda_calls{cuda::time_contexts, cuda::time_objects,
                                                cuda::time_cheap_calls, cuda::time_builds, cuda::time_waits};

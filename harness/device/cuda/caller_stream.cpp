#include <fmt/format.h>

#include <map>

#include "device/caller_queue.hpp"
#include "device/cuda/backend.hpp"
#include "device/cuda/objects.hpp"
#include "device/cuda/stream.hpp"

namespace tickproof::cuda {
namespace {

// What every call on one card reuses, since pinning the gate's word alone can take milliseconds.
struct OpenedCard {
    explicit OpenedCard(Device listed) : device(std::move(listed)), context(backend().open(device)) {
        api().cuCtxGetCurrent(&primary);
    }

    Device device;
    std::unique_ptr<DeviceContext> context;
    CUctx_st* primary = nullptr;
    Gate gate;
    Owned<CUstream_st> idle_stream = create(api().cuStreamCreate, stream_non_blocking);
    Owned<CUevent_st> gate_passed = create(api().cuEventCreate, 0);
    Owned<CUevent_st> start = create(api().cuEventCreate, 0);
    Owned<CUevent_st> stop = create(api().cuEventCreate, 0);
    Owned<CUevent_st> returned = create(api().cuEventCreate, 0);
};

OpenedCard& opened_card(int ordinal) {
    // Never destroyed: the driver may shut down first.
    static auto& cards = *new std::map<int, OpenedCard>;
    if (!cards.contains(ordinal)) {
        const Inventory inventory = backend().list_devices("");
        if (!inventory.failure.empty()) {
            throw Error("use CUDA", inventory.failure, inventory.remedy);
        }
        if (ordinal < 0 || ordinal >= std::ssize(inventory.devices)) {
            throw Error("use CUDA", fmt::format("there is no card {}", ordinal),
                        "Check CUDA_VISIBLE_DEVICES.");
        }
        cards.try_emplace(ordinal, inventory.devices[ordinal]);
    }
    return cards.at(ordinal);
}

// Puts the thread's context back as the caller had it. Before cuInit there is none.
class KeptContext {
public:
    KeptContext() { driver_.cuCtxGetCurrent.status(&context_); }
    KeptContext(const KeptContext&) = delete;
    KeptContext& operator=(const KeptContext&) = delete;
    ~KeptContext() {
        if (context_ != nullptr) {
            driver_.cuCtxSetCurrent.status(context_);
        }
    }

private:
    const Driver& driver_ = api();
    CUctx_st* context_ = nullptr;
};

class CallerStream final : public CallerQueue {
public:
    CallerStream(int ordinal, CUstream_st* stream) : card_(opened_card(ordinal)), stream_(stream) {
        api().cuCtxSetCurrent(card_.primary);
    }

    const Device& device() const override { return card_.device; }
    const void* device_key() const override { return &card_; }
    DeviceContext& context() override { return *card_.context; }

    void close_gate() override { card_.gate.close(stream_); }
    void open_gate() noexcept override { card_.gate.open(); }

    // Drivers before CUDA 12.5 lack the call.
    bool extend_gate() override {
        api().cuEventRecord(card_.gate_passed.get(), stream_);
        return api().cuCtxWaitEvent.status(card_.primary, card_.gate_passed.get()) == success;
    }

    void begin() override { api().cuEventRecord(card_.start.get(), stream_); }

    // On a stream with nothing to do, an event takes the card's time at once.
    void end(std::span<void* const> /*events*/, bool note_return) override {
        api().cuEventRecord(card_.stop.get(), stream_);
        return_noted_ = note_return;
        if (note_return) {
            api().cuEventRecord(card_.returned.get(), card_.idle_stream.get());
        }
    }

    void wait() override { api().cuEventSynchronize(card_.stop.get()); }

    EnqueuedWork read() override {
        EnqueuedWork work{.commands = {{.duration_ns = elapsed_ns(card_.start.get(), card_.stop.get())}}};
        if (return_noted_) {
            api().cuEventSynchronize(card_.returned.get());
            work.after_return_ns = elapsed_ns(card_.returned.get(), card_.stop.get());
        }
        return work;
    }

    void finish() override { api().cuCtxSynchronize(); }

    void* launch(const op::Launch& launch, std::optional<void*> other_queue) override {
        static_cast<Function*>(launch.kernel)
            ->launch(launch.global, launch.local, static_cast<CUstream_st*>(other_queue.value_or(stream_)));
        return nullptr;
    }

private:
    KeptContext callers_context_;
    OpenedCard& card_;
    CUstream_st* stream_;
    bool return_noted_ = false;
};

}  // namespace
}  // namespace tickproof::cuda

std::unique_ptr<tickproof::CallerQueue> tickproof::cuda_caller_queue(int ordinal, void* stream) {
    return std::make_unique<cuda::CallerStream>(ordinal, static_cast<CUstream_st*>(stream));
}

#include "device/cuda/stream.hpp"

#include <atomic>
#include <cmath>

#include "device/cuda/activity.hpp"
#include "device/cuda/objects.hpp"

namespace tickproof::cuda {
namespace {

// Each host thread has its own current context.
void make_current(CUctx_st* context) {
    thread_local CUctx_st* current = nullptr;
    if (current != context) {
        api().cuCtxSetCurrent.status(current = context);
    }
}

bool has_event_pair(TimingMethod method) {
    return method != TimingMethod::none && method != TimingMethod::activity;
}

class EventPairs final : public EventSlots {
public:
    struct Slot {
        Owned<CUevent_st> start = create(api().cuEventCreate, 0);
        Owned<CUevent_st> stop = create(api().cuEventCreate, 0);
        CUstream_st* stream = nullptr;
        TimingMethod method = TimingMethod::none;
    };

    EventPairs(CUctx_st* context, std::size_t count) : context_(context), slots_(count) {
        waited_.reserve(count);
    }

    Slot& at(std::size_t slot) { return slots_[slot]; }

    // For the last command of each stream, as a program would.
    void wait(std::size_t count) override {
        waited_.clear();
        for (std::size_t index = count; index-- > 0;) {
            const Slot& slot = slots_[index];
            if (std::ranges::count(waited_, slot.stream) == 0) {
                waited_.push_back(slot.stream);
                has_event_pair(slot.method) ? api().cuEventSynchronize(slot.stop.get())
                                            : api().cuStreamSynchronize(slot.stream);
            }
        }
    }

    bool is_complete(std::size_t index) const override {
        make_current(context_);
        const Slot& slot = slots_[index];
        return (has_event_pair(slot.method) ? api().cuEventQuery.status(slot.stop.get())
                                            : api().cuStreamQuery.status(slot.stream)) == success;
    }

    void read_timing(std::size_t index, Sample& sample) override {
        const Slot& slot = slots_[index];
        sample.duration_ns = slot.method == TimingMethod::activity
                                 ? take_kernel_duration_ns()
                                 : elapsed_ns(slot.start.get(), slot.stop.get());
    }

    void release(std::size_t /*slot*/) override {}

private:
    CUctx_st* context_;
    std::vector<Slot> slots_;
    std::vector<CUstream_st*> waited_;
};

// Makes the one call for an operation, and returns the stream that it went to. A blocking copy goes to the
// default stream, which keeps in order with all of ours.
struct StreamCall {
    CUstream_st* stream;

    CUstream_st* operator()(const op::Launch& launch) const {
        static_cast<Function*>(launch.kernel)->launch(launch.global, launch.local, stream);
        return stream;
    }

    CUstream_st* operator()(const op::Read& read) const {
        const Address from = address_of(read.from, read.region);
        if (read.transport == Transport::enqueued) {
            api().cuMemcpyDtoHAsync_v2(read.to, from, read.region.bytes, stream);
            return stream;
        }
        api().cuMemcpyDtoH_v2(read.to, from, read.region.bytes);
        return nullptr;
    }

    CUstream_st* operator()(const op::Write& write) const {
        const Address to = address_of(write.to, write.region);
        if (write.transport == Transport::enqueued) {
            api().cuMemcpyHtoDAsync_v2(to, write.from, write.region.bytes, stream);
            return stream;
        }
        api().cuMemcpyHtoD_v2(to, write.from, write.region.bytes);
        return nullptr;
    }

    CUstream_st* operator()(const op::Copy& copy) const {
        api().cuMemcpyDtoDAsync_v2(address_of(copy.to, copy.region), address_of(copy.from, copy.region),
                                   copy.region.bytes, stream);
        return stream;
    }

    CUstream_st* operator()(const op::Fill& fill) const {
        api().cuMemsetD32Async(address_of(fill.to, fill.region), fill.word,
                               fill.region.bytes / sizeof fill.word, stream);
        return stream;
    }

    CUstream_st* operator()(const op::Marker& /*marker*/) const { return stream; }
    CUstream_st* operator()(const op::Map& /*map*/) const { throw Unsupported("CUDA maps no buffers"); }
    CUstream_st* operator()(const op::Unmap& /*unmap*/) const { throw Unsupported("CUDA maps no buffers"); }
};

// Anything else may make the driver wait for the card, which waits for the gate.
bool can_wait_behind_a_gate(const Operation& operation) {
    const auto* launch = std::get_if<op::Launch>(&operation);
    return launch != nullptr ? static_cast<const Function*>(launch->kernel)->has_run()
                             : std::holds_alternative<op::Marker>(operation);
}

}  // namespace

Gate::Gate() : word_(create(api().cuMemHostAlloc, sizeof(std::uint32_t), host_memory_mapped)) {
    api().cuMemHostGetDevicePointer_v2(&word_on_device_, word_.get(), 0);
    open();
}

void Gate::close(CUstream_st* stream) {
    api().cuStreamWaitValue32_v2(stream, word_on_device_, ++ticket_, until_at_least);
    closed_ = true;
}

void Gate::open() noexcept {
    std::atomic_ref(*static_cast<std::uint32_t*>(word_.get())).store(ticket_);
    closed_ = false;
}

Stream::Stream(CUctx_st* context, TimingMethod method)
    : context_(context), method_(method), stream_(create(api().cuStreamCreate, 0)) {
    if (method == TimingMethod::activity) {
        record_kernels();
    } else if (method == TimingMethod::gated) {
        gate_.emplace();  // its pinned word can take milliseconds, which the first launch must not hold
    }
}

// The upload leaves the timed launch with what every replay of a graph costs.
void Stream::stage(const Operation& operation, int launches) {
    if (method_ != TimingMethod::graph) {
        return;
    }
    const Owned<CUgraph_st> graph = capture(handle(), [&] {
        for (int launch = 0; launch < launches; ++launch) {
            std::visit(StreamCall{handle()}, operation);
        }
    });
    staged_ = create(api().cuGraphInstantiateWithFlags, graph.get(), 0);
    api().cuGraphUpload(staged_.get(), handle());
    finish();
}

void Stream::enqueue(const Operation& operation, EventSlots* events, std::size_t slot) {
    make_current(context_);
    if (method_ != TimingMethod::gated) {
        return submit(operation, events, slot);
    }
    const Hold held(*this);
    submit(operation, events, slot);
}

void Stream::submit(const Operation& operation, EventSlots* events, std::size_t slot) {
    // Far below the thousand or so that fill the launch queue, after which the call would block.
    constexpr int most_held_commands = 128;
    if (gate_ && gate_->is_closed() &&
        (!can_wait_behind_a_gate(operation) || ++held_commands_ > most_held_commands)) {
        gate_->open();
    }
    EventPairs::Slot* own = events == nullptr ? nullptr : &static_cast<EventPairs*>(events)->at(slot);
    const bool paired = own != nullptr && has_event_pair(method_);
    if (paired) {
        api().cuEventRecord(own->start.get(), handle());
    }
    CUstream_st* used = handle();
    if (staged_ && std::holds_alternative<op::Launch>(operation)) {
        api().cuGraphLaunch(staged_.get(), handle());
    } else {
        used = std::visit(StreamCall{handle()}, operation);
    }
    if (paired) {
        api().cuEventRecord(own->stop.get(), handle());
    }
    if (own != nullptr) {
        own->stream = paired ? handle() : used;
        own->method = method_;
    }
}

void Stream::run(const Operation& operation) {
    make_current(context_);
    api().cuStreamSynchronize(std::visit(StreamCall{handle()}, operation));
}

void Stream::hold() {
    if (!gate_) {
        gate_.emplace();
    }
    held_commands_ = 0;
    gate_->close(handle());
}

void Stream::release() noexcept {
    if (gate_) {
        gate_->open();
    }
}

std::optional<std::int64_t> elapsed_ns(CUevent_st* start, CUevent_st* stop) {
    float milliseconds = NAN;
    const int status = api().cuEventElapsedTime.status(&milliseconds, start, stop);
    if (is_sticky(status)) {
        fail("cuEventElapsedTime", status);
    }
    if (status != success || !std::isfinite(milliseconds)) {
        return std::nullopt;
    }
    constexpr double longest_ns = 1e18;
    return std::llround(std::clamp(1e6 * milliseconds, -longest_ns, longest_ns));
}

std::unique_ptr<EventSlots> make_event_slots(CUctx_st* context, std::size_t count) {
    return std::make_unique<EventPairs>(context, count);
}

}  // namespace tickproof::cuda

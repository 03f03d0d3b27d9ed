// The seam's queues and events under CUDA, with each way of timing a command.
#pragma once

#include <atomic>

#include "device/backend.hpp"
#include "device/cuda/driver.hpp"

namespace tickproof::cuda {

// Holds a stream back until the host writes a word that the card polls. Any thread may open it.
class Gate {
public:
    Gate();

    void close(CUstream_st* stream);
    void open() noexcept;
    bool is_closed() const { return closed_; }

private:
    Owned<void> word_;
    Address word_on_device_ = 0;
    std::atomic<std::uint32_t> ticket_ = 0;
    std::atomic<bool> closed_ = false;
};

class Stream final : public Queue {
public:
    Stream(CUctx_st* context, TimingMethod method);

    void stage(const Operation& operation, int launches) override;
    void enqueue(const Operation& operation, EventSlots* events, std::size_t slot) override;
    void run(const Operation& operation) override;
    void hold() override;
    void release() noexcept override;
    void flush() override {}  // on Linux, every call reaches the card at once
    void finish() override { api().cuStreamSynchronize(handle()); }

    CUstream_st* handle() const { return stream_.get(); }

private:
    void submit(const Operation& operation, EventSlots* events, std::size_t slot);

    CUctx_st* context_;
    TimingMethod method_;
    Owned<CUstream_st> stream_;
    std::optional<Gate> gate_;
    int held_commands_ = 0;
    Owned<CUgraphExec_st> staged_;
};

// Empty where the driver refuses the time, or leaves it unwritten.
std::optional<std::int64_t> elapsed_ns(CUevent_st* start, CUevent_st* stop);

std::unique_ptr<EventSlots> make_event_slots(CUctx_st* context, std::size_t count);

}  // namespace tickproof::cuda

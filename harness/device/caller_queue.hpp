// A stream or queue of the program that calls tickproof as a library, on which that program's own code
// enqueues the work to be timed.
#pragma once

#include <span>

#include "device/backend.hpp"

namespace tickproof {

// What one call enqueued, once it is done.
struct EnqueuedWork {
    // The stamps of each of its commands or, where there are no stamps, one duration for them all.
    std::vector<Sample> commands;
    bool only_kernels = true;  // as far as the API tells
    bool elsewhere = false;    // it gave events of another queue
    // Where asked for and there are no stamps: how long the device went on after the call had returned.
    std::optional<std::int64_t> after_return_ns;
};

// A call is timed by close_gate(), begin(), the call itself, end(), open_gate(), wait() and read().
class CallerQueue {
public:
    virtual ~CallerQueue() = default;

    virtual const Device& device() const = 0;
    // The same for every queue of the device, and for no other device.
    virtual const void* device_key() const = 0;
    // For tickproof's own kernels and buffers, within the caller's context.
    virtual DeviceContext& context() = 0;

    // What follows on the queue cannot start until open_gate(), which any thread may call, at any time.
    virtual void close_gate() = 0;
    // Nor can what follows on the context's other queues. False where the driver cannot hold those.
    virtual bool extend_gate() = 0;
    virtual void open_gate() noexcept = 0;

    virtual void begin() = 0;
    // `events` are those of the call, under an API that has one for each command.
    virtual void end(std::span<void* const> events, bool note_return) = 0;
    virtual void wait() = 0;
    virtual EnqueuedWork read() = 0;

    // For all the work that the API lets it see, on other queues too.
    virtual void finish() = 0;

    // On this queue, or on another of the context. Gives the launch's event, if any, valid until the next.
    virtual void* launch(const op::Launch& launch, std::optional<void*> other_queue) = 0;
};

// Both throw Error where the driver or the queue will not do.
std::unique_ptr<CallerQueue> cuda_caller_queue(int ordinal, void* stream);
std::unique_ptr<CallerQueue> opencl_caller_queue(void* queue);

}  // namespace tickproof

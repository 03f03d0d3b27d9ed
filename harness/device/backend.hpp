// All that the timing loop and most workloads know of a device API. A back end implements these classes and
// joins backends(). A call that fails throws Error; one that the device cannot do throws Unsupported.
#pragma once

#include <exception>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "device/operation.hpp"
#include "model/device.hpp"
#include "model/error.hpp"
#include "model/job.hpp"
#include "model/trial.hpp"
#include "system/time.hpp"

namespace tickproof {

// Memory on the device.
class Buffer {
public:
    virtual ~Buffer() = default;
};

// Memory on the host. Its contents start undefined.
class HostBlock {
public:
    virtual ~HostBlock() = default;
    virtual void* data() const = 0;
};

// Ordinary memory, with all its pages in place.
std::unique_ptr<HostBlock> pageable_block(std::size_t bytes);

struct DeviceLimits {
    std::size_t largest_group = 0;
    std::array<std::size_t, 3> largest_group_sides{};
    std::size_t local_memory_bytes = 0;
    std::size_t cache_bytes = 0;  // as the driver claims
    bool double_precision = false;
};

struct KernelLimits {
    std::size_t largest_group = 0;
    std::array<std::size_t, 3> required_group{};  // zeros where the source requires none
    std::size_t local_memory_bytes = 0;
};

enum class ParameterKind { scalar, buffer, local, image, sampler };

// Of two or three dimensions. Its pixels are read and written whole, row by row, as a buffer's bytes are.
struct ImageShape {
    enum class Channel { real, signed_integer, unsigned_integer };
    std::vector<std::size_t> sides;
    std::size_t channels = 1;
    std::size_t channel_bytes = 0;
    Channel channel = Channel::real;
    bool normalized = false;  // a kernel reads its integers as reals of up to 1
};

struct Sampler {
    enum class Address { none, clamp, clamp_to_edge, repeat, mirrored_repeat };
    Address address = Address::clamp_to_edge;
    bool linear = false;
    bool normalized = false;
};
constexpr std::array<std::string_view, 5> spellings(Sampler::Address /*tag*/) {
    return {"none", "clamp", "clamp_to_edge", "repeat", "mirrored_repeat"};
}

// As the kernel's source declares it.
struct KernelParameter {
    std::string name;
    std::string type;
    ParameterKind kind = ParameterKind::scalar;
};

// A kernel with its arguments, which stay set. Setting one allocates nothing.
class Kernel {
public:
    virtual ~Kernel() = default;

    virtual void set_bytes(unsigned index, const void* bytes, std::size_t size) = 0;
    virtual void set_buffer(unsigned index, const Buffer* buffer) = 0;
    virtual void set_local_memory(unsigned index, std::size_t bytes) = 0;
    virtual void set_sampler(unsigned /*index*/, const Sampler& /*sampler*/) {
        throw Unsupported("this API has no samplers");
    }
    // CUDA's `extern __shared__` array, which is no argument.
    virtual void set_dynamic_shared_memory(std::size_t /*bytes*/) {
        throw Unsupported("this API has no dynamic shared memory");
    }

    virtual KernelLimits limits() const = 0;
    // An entry is empty where the driver does not tell.
    virtual std::vector<std::optional<KernelParameter>> parameters() const = 0;

    template <typename Scalar>
    void set(unsigned index, Scalar value) {
        set_bytes(index, &value, sizeof value);
    }
    void set(unsigned index, const std::unique_ptr<Buffer>& buffer) { set_buffer(index, buffer.get()); }

    // From the first on.
    void set_all(const auto&... arguments) {
        unsigned index = 0;
        (set(index++, arguments), ...);
    }
};

// OpenCL C; or under CUDA, PTX or CUDA C++.
struct ProgramSource {
    std::string text;
    std::string options;
    bool cuda_cpp = false;
    std::vector<std::string> kernels;  // of CUDA C++: those that will be asked for, such as "product<16>"
};

// Names a folder in which a run's workers share what one of them has compiled. NVRTC takes longer than a
// trial.
constexpr const char* compiled_folder_variable = "TICKPROOF_COMPILED";

class KernelProgram {
public:
    virtual ~KernelProgram() = default;
    virtual std::vector<std::string> kernel_names() const = 0;
    // Its name and version, where that is not the driver itself.
    virtual std::string compiler() const { return {}; }
    virtual std::unique_ptr<Kernel> kernel(const std::string& name) const = 0;
};

// Slots for the events of one batch, on any of a context's queues. Using them allocates nothing.
class EventSlots {
public:
    virtual ~EventSlots() = default;

    // For the first `count`. Some drivers' call to finish a queue does not wait, so all waiting ends here.
    virtual void wait(std::size_t count) = 0;
    // Another thread may ask.
    virtual bool is_complete(std::size_t slot) const = 0;
    // Sets the sample's stamps, or else its duration, as the driver gives them.
    virtual void read_timing(std::size_t slot, Sample& sample) = 0;
    virtual void release(std::size_t slot) = 0;
};

// In order.
class Queue {
public:
    virtual ~Queue() = default;

    // Untimed, before each timed enqueue: a queue that replays graphs makes one of so many launches.
    virtual void stage(const Operation& /*operation*/, int /*launches*/) {}
    // The call that the host clock brackets. Its event goes into that slot, or nowhere.
    virtual void enqueue(const Operation& operation, EventSlots* events, std::size_t slot) = 0;
    // For untimed work: returns when it is done.
    virtual void run(const Operation& operation) = 0;

    // The next command, and so all after it, cannot start until release(), which never throws.
    virtual void hold() = 0;
    virtual void release() noexcept = 0;

    virtual void flush() = 0;
    virtual void finish() = 0;
};

// Holds a queue back while it lives, and never leaves it held, even when an enqueue fails.
class Hold {
public:
    explicit Hold(Queue& queue) : queue_(queue) { queue.hold(); }
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold() { queue_.release(); }

private:
    Queue& queue_;
};

// One process's context on the device under test, with the queues and programs that its trials share.
class DeviceContext {
public:
    virtual ~DeviceContext() = default;

    virtual DeviceLimits limits() const = 0;
    virtual std::unique_ptr<Buffer> allocate(std::size_t bytes) = 0;
    // The device reaches it without a staging copy.
    virtual std::unique_ptr<HostBlock> pin(std::size_t bytes) = 0;
    virtual std::unique_ptr<Buffer> allocate_image(const ImageShape& /*shape*/) {
        throw Unsupported("this API has no images");
    }

    // A kernel of kernels/FILE.cl, whose program is built once for each set of options.
    virtual std::unique_ptr<Kernel> kernel(const std::string& file, const std::string& name,
                                           const std::string& options) = 0;
    // Throws Error with the build log.
    virtual std::unique_ptr<KernelProgram> build(const ProgramSource& source) = 0;

    // Made on first use.
    virtual Queue& queue(TimingMethod method, int index) = 0;
    virtual std::unique_ptr<EventSlots> reserve_events(std::size_t count) = 0;
    // Waits for every queue, whatever has failed.
    virtual void drain() noexcept = 0;

    // The counter behind the stamps, where the driver can read it directly.
    virtual std::optional<std::uint64_t> device_timer() = 0;

    // The back end's own context, beneath any that wraps it.
    virtual DeviceContext& native() { return *this; }

    // The one for setting up and checking.
    Queue& untimed_queue() { return queue(TimingMethod::none, 0); }
    // As pin() and pageable_block(), but the context keeps the memory for later borrowers, since getting it
    // takes longer than a trial.
    std::shared_ptr<HostBlock> borrow_pinned(std::size_t bytes);
    std::shared_ptr<HostBlock> borrow_pageable(std::size_t bytes);
    std::int64_t age_ns() const { return host_now_ns() - created_ns_; }

protected:
    // Once the driver has made the context, which can take a second.
    void mark_created() { created_ns_ = host_now_ns(); }

private:
    std::int64_t created_ns_ = host_now_ns();
    std::multimap<std::size_t, std::shared_ptr<HostBlock>> pinned_by_size_;
    std::multimap<std::size_t, std::shared_ptr<HostBlock>> pageable_by_size_;
};

// One API. All its calls load drivers, so only a worker makes them.
struct Backend {
    std::string api;
    // `requested_library` may be empty.
    Inventory (*list_devices)(const std::string& requested_library) = nullptr;
    // The part of open() that comes before the context.
    void (*load_driver)(const Device&) = nullptr;
    std::unique_ptr<DeviceContext> (*open)(const Device&) = nullptr;
    // A clause for an exception of the API's own bindings; empty for any other.
    std::string (*explain)(const std::exception&) = nullptr;
};

// The first is the default.
std::vector<Backend>& backends();

// An empty name gives the first. Throws Error when this program has no such back end.
const Backend& backend_of(const std::string& api);

// With the faults that the variable TICKPROOF_INJECT names, if any.
std::unique_ptr<DeviceContext> open_context(const Device& device);

}  // namespace tickproof

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <map>
#include <span>
#include <vector>

#include "device/opencl/session.hpp"
#include "model/error.hpp"
#include "model/units.hpp"
#include "workloads/pattern.hpp"
#include "workloads/workload.hpp"

namespace tickproof {
namespace {

// The host's side of a transfer. Pinned memory is a mapped CL_MEM_ALLOC_HOST_PTR buffer, which a GPU can
// reach without a staging copy. Its contents start undefined.
class HostMemory {
public:
    HostMemory(Session& session, std::size_t words, bool pinned)
        : session_(session), queue_(session.queue()) {
        if (!pinned) {
            pageable_.resize(words);
            words_ = pageable_;
            return;
        }
        const std::size_t bytes = words * sizeof(cl_uint);
        if (bytes > session.device().getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>()) {
            throw Unsupported("the device cannot pin " + show_bytes(static_cast<double>(bytes)));
        }
        pinned_ = cl::Buffer(session.context(), CL_MEM_ALLOC_HOST_PTR, bytes);
        void* mapped = queue_.enqueueMapBuffer(pinned_, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes);
        words_ = {static_cast<cl_uint*>(mapped), words};
    }
    HostMemory(const HostMemory&) = delete;
    HostMemory& operator=(const HostMemory&) = delete;

    // After a failed call, transfers may still be using the memory. The second wait keeps the unmapping out
    // of the next trial.
    ~HostMemory() {
        session_.drain();
        if (is_pinned()) {
            clEnqueueUnmapMemObject(queue_(), pinned_(), words_.data(), 0, nullptr, nullptr);
            clFinish(queue_());
        }
    }

    bool is_pinned() const { return pinned_() != nullptr; }
    std::span<cl_uint> words() const { return words_; }
    void* at(std::size_t byte) const { return std::as_writable_bytes(words_).subspan(byte).data(); }

private:
    const Session& session_;
    cl::CommandQueue queue_;
    std::vector<cl_uint> pageable_;
    cl::Buffer pinned_;
    std::span<cl_uint> words_;
};

// Moves `size` bytes of a seeded pattern, each size in its own region.
class Transfer : public Command {
public:
    explicit Transfer(TrialContext& context)
        : session(context.session()),
          seed(static_cast<cl_uint>(context.seed())),
          regions(context.job().timing, 1),
          timing_(context.job().timing) {}

    void prepare(std::size_t /*index*/, std::int64_t size) override { next = regions.of(size); }

    void verify(std::span<Sample> /*samples*/) override {
        for (const Variant& variant : timing_.variants) {
            verify_region(regions.of(variant.size));
        }
    }

protected:
    virtual void verify_region(Region region) = 0;

    Reference pattern() const {
        return [this](std::size_t index) { return pattern_word(seed, index); };
    }
    cl::Buffer source() { return patterned_buffer(session, regions.total_bytes(), seed); }
    cl::Buffer target() { return poisoned_buffer(session, regions.total_bytes()); }
    std::size_t words() const { return regions.total_bytes() / sizeof(cl_uint); }

    Session& session;
    cl_uint seed;
    Regions regions;
    Region next;

private:
    const Timing& timing_;
};

// Between a buffer and host memory. Text `memory`: "pinned"; "mapped", which maps the buffer, copies and
// unmaps it; otherwise pageable. Number `blocking` 1 blocks in the enqueue call, as "mapped" always does, so
// both are for the serial mode. Number `host_copy` 1 also times a plain memcpy of the last variant's size.
class HostTransfer : public Transfer {
public:
    explicit HostTransfer(TrialContext& context)
        : Transfer(context),
          host(session, words(), context.job().text("memory") == "pinned"),
          maps(context.job().text("memory") == "mapped"),
          blocking(context.job().number("blocking") != 0 ? CL_TRUE : CL_FALSE),
          context_(context) {}

    void verify(std::span<Sample> samples) override {
        if (context_.job().number("host_copy") != 0) {
            time_host_copies();
        }
        Transfer::verify(samples);
    }

protected:
    template <typename Copy>
    cl_int copy_while_mapped(const Launch& launch, cl_map_flags flags, Copy copy) {
        cl_int status = CL_SUCCESS;
        void* mapped = clEnqueueMapBuffer(launch.queue, device(), CL_TRUE, flags, next.offset, next.bytes,
                                          launch.wait_count, launch.wait_list, nullptr, &status);
        if (status != CL_SUCCESS) {
            return status;
        }
        copy(mapped);
        return clEnqueueUnmapMemObject(launch.queue, device(), mapped, 0, nullptr, launch.event);
    }

    HostMemory host;
    cl::Buffer device;
    bool maps;
    cl_bool blocking;

private:
    void time_host_copies() {
        constexpr int copies = 3;
        const Region largest = regions.of(context_.job().timing.variants.back().size);
        std::vector<std::byte> copy(largest.bytes);
        for (int made = 0; made < copies; ++made) {
            context_.timed("host_copy_ns", [&] {
                std::memcpy(copy.data(), host.at(largest.offset), copy.size());
                asm volatile("" : : "r"(copy.data()) : "memory");  // or the unread copy is optimised away
            });
        }
    }

    TrialContext& context_;
};

class ReadTransfer : public HostTransfer {
public:
    explicit ReadTransfer(TrialContext& context) : HostTransfer(context) {
        device = source();
        std::ranges::fill(host.words(), poison_word);
    }

    cl_int enqueue(const Launch& launch) override {
        void* to = host.at(next.offset);
        if (maps) {
            return copy_while_mapped(launch, CL_MAP_READ,
                                     [&](const void* from) { std::memcpy(to, from, next.bytes); });
        }
        return clEnqueueReadBuffer(launch.queue, device(), blocking, next.offset, next.bytes, to,
                                   launch.wait_count, launch.wait_list, launch.event);
    }

private:
    void verify_region(Region region) override { verify_memory(host.at(0), region, pattern()); }
};

class WriteTransfer : public HostTransfer {
public:
    explicit WriteTransfer(TrialContext& context) : HostTransfer(context) {
        if (host.is_pinned()) {
            // Far quicker than the host computes it.
            session.queue().enqueueReadBuffer(source(), CL_TRUE, 0, regions.total_bytes(), host.at(0));
        } else {
            std::ranges::generate(host.words(), [this, index = std::size_t{0}]() mutable {
                return pattern_word(seed, index++);
            });
        }
        device = target();
    }

    cl_int enqueue(const Launch& launch) override {
        const void* from = host.at(next.offset);
        if (maps) {
            return copy_while_mapped(launch, CL_MAP_WRITE_INVALIDATE_REGION,
                                     [&](void* to) { std::memcpy(to, from, next.bytes); });
        }
        return clEnqueueWriteBuffer(launch.queue, device(), blocking, next.offset, next.bytes, from,
                                    launch.wait_count, launch.wait_list, launch.event);
    }

private:
    void verify_region(Region region) override { verify_buffer(session, device, region, pattern()); }
};

// Reads and writes by turns, so that a batch of two on several queues goes both ways at once. For one
// variant.
class DuplexTransfer : public Command {
public:
    explicit DuplexTransfer(TrialContext& context) : read_(context), write_(context) {}

    void prepare(std::size_t index, std::int64_t size) override {
        next_ = index % 2 == 0 ? static_cast<Command*>(&read_) : &write_;
        next_->prepare(index, size);
    }

    cl_int enqueue(const Launch& launch) override { return next_->enqueue(launch); }

    void verify(std::span<Sample> samples) override {
        read_.verify(samples);
        write_.verify(samples);
    }

private:
    ReadTransfer read_;
    WriteTransfer write_;
    Command* next_ = nullptr;
};

class CopyTransfer : public Transfer {
public:
    using Transfer::Transfer;

    cl_int enqueue(const Launch& launch) override {
        return clEnqueueCopyBuffer(launch.queue, from_(), to_(), next.offset, next.offset, next.bytes,
                                   launch.wait_count, launch.wait_list, launch.event);
    }

private:
    void verify_region(Region region) override { verify_buffer(session, to_, region, pattern()); }

    cl::Buffer from_ = source();
    cl::Buffer to_ = target();
};

class FillTransfer : public Transfer {
public:
    using Transfer::Transfer;

    cl_int enqueue(const Launch& launch) override {
        return clEnqueueFillBuffer(launch.queue, device_(), &word_, sizeof word_, next.offset, next.bytes,
                                   launch.wait_count, launch.wait_list, launch.event);
    }

private:
    void verify_region(Region region) override {
        verify_buffer(session, device_, region, [this](std::size_t /*index*/) { return word_; });
    }

    cl::Buffer device_ = target();
    cl_uint word_ = pattern_word(seed, 0);
};

// One mapping at a time, so for the serial mode.
class MapTransfer : public Transfer {
public:
    using Transfer::Transfer;

    cl_int enqueue(const Launch& launch) override {
        cl_int status = CL_SUCCESS;
        mapped_ = clEnqueueMapBuffer(launch.queue, device_(), CL_FALSE, CL_MAP_READ, next.offset, next.bytes,
                                     launch.wait_count, launch.wait_list, launch.event, &status);
        return status;
    }

    void settle() override {
        cl::Event done;
        session.queue().enqueueUnmapMemObject(device_, mapped_, nullptr, &done);
        done.wait();
    }

private:
    void verify_region(Region region) override {
        mapped_ =
            session.queue().enqueueMapBuffer(device_, CL_TRUE, CL_MAP_READ, region.offset, region.bytes);
        verify_memory(mapped_, {0, region.bytes}, [&](std::size_t index) {
            return pattern_word(seed, region.offset / sizeof(cl_uint) + index);
        });
        settle();
    }

    cl::Buffer device_ = source();
    void* mapped_ = nullptr;
};

void run_transfer(TrialContext& context) {
    static const std::map<std::string, void (*)(TrialContext&)> commands{
        {"read", sample_command<ReadTransfer>},     {"write", sample_command<WriteTransfer>},
        {"duplex", sample_command<DuplexTransfer>}, {"copy", sample_command<CopyTransfer>},
        {"fill", sample_command<FillTransfer>},     {"map", sample_command<MapTransfer>}};
    commands.at(context.job().text("command"))(context);
}

const Registration<Workload> transfer_workload{
    {.name = "transfer",
     .description = "A read, write, both by turns, copy, fill or map of a buffer.",
     .run = run_transfer}};

}  // namespace

}  // namespace tickproof

#include <algorithm>
#include <cstring>
#include <map>

#include "workloads/command.hpp"
#include "workloads/host_memory.hpp"
#include "workloads/pattern.hpp"
#include "workloads/registry.hpp"

namespace tickproof {
namespace {

// Moves `size` bytes of a seeded pattern, each size in its own region.
class Transfer : public Command {
public:
    explicit Transfer(Bench& bench)
        : session(bench.session()),
          seed(static_cast<cl_uint>(bench.seed())),
          regions(bench.job().timing, 1),
          timing_(bench.job().timing) {}

    void prepare(std::size_t /*index*/, std::int64_t size) override { next = regions.of(size); }

    void verify(std::span<Sample> /*samples*/) override {
        for (const Arm& arm : timing_.arms) {
            verify_region(regions.of(arm.size));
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
// both are for the serial mode. Number `host_copy` 1 also times a plain memcpy of the last arm's size.
class HostTransfer : public Transfer {
public:
    explicit HostTransfer(Bench& bench)
        : Transfer(bench),
          host(session, words(), bench.job().text("memory") == "pinned"),
          maps(bench.job().text("memory") == "mapped"),
          blocking(bench.job().number("blocking") != 0 ? CL_TRUE : CL_FALSE),
          bench_(bench) {}

    void verify(std::span<Sample> samples) override {
        if (bench_.job().number("host_copy") != 0) {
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
        const Region largest = regions.of(bench_.job().timing.arms.back().size);
        std::vector<std::byte> copy(largest.bytes);
        for (int made = 0; made < copies; ++made) {
            bench_.timed("host_copy_ns", [&] {
                std::memcpy(copy.data(), host.at(largest.offset), copy.size());
                asm volatile("" : : "r"(copy.data()) : "memory");  // or the unread copy is optimised away
            });
        }
    }

    Bench& bench_;
};

class ReadTransfer : public HostTransfer {
public:
    explicit ReadTransfer(Bench& bench) : HostTransfer(bench) {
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
    explicit WriteTransfer(Bench& bench) : HostTransfer(bench) {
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

// Reads and writes by turns, so that a batch of two on several queues goes both ways at once. For one arm.
class DuplexTransfer : public Command {
public:
    explicit DuplexTransfer(Bench& bench) : read_(bench), write_(bench) {}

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

void run_transfer(Bench& bench) {
    static const std::map<std::string, void (*)(Bench&)> commands{
        {"read", sample_command<ReadTransfer>},     {"write", sample_command<WriteTransfer>},
        {"duplex", sample_command<DuplexTransfer>}, {"copy", sample_command<CopyTransfer>},
        {"fill", sample_command<FillTransfer>},     {"map", sample_command<MapTransfer>}};
    commands.at(bench.job().text("command"))(bench);
}

const Registration<Workload> transfer_workload{
    {.name = "transfer",
     .description = "A read, write, both by turns, copy, fill or map of a buffer.",
     .run = run_transfer}};

}  // namespace
}  // namespace tickproof

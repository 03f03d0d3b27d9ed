#include <map>
#include <vector>

#include "workloads/command.hpp"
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

class ReadTransfer : public Transfer {
public:
    using Transfer::Transfer;

    cl_int enqueue(const Launch& launch) override {
        return clEnqueueReadBuffer(launch.queue, device_(), CL_FALSE, next.offset, next.bytes,
                                   &host_[next.offset / sizeof(cl_uint)], launch.wait_count, launch.wait_list,
                                   launch.event);
    }

private:
    void verify_region(Region region) override { verify_memory(host_.data(), region, pattern()); }

    cl::Buffer device_ = source();
    std::vector<cl_uint> host_ = std::vector<cl_uint>(words(), poison_word);
};

class WriteTransfer : public Transfer {
public:
    explicit WriteTransfer(Bench& bench) : Transfer(bench), host_(words()) {
        for (std::size_t index = 0; index < host_.size(); ++index) {
            host_[index] = pattern_word(seed, index);
        }
    }

    cl_int enqueue(const Launch& launch) override {
        return clEnqueueWriteBuffer(launch.queue, device_(), CL_FALSE, next.offset, next.bytes,
                                    &host_[next.offset / sizeof(cl_uint)], launch.wait_count,
                                    launch.wait_list, launch.event);
    }

private:
    void verify_region(Region region) override { verify_buffer(session, device_, region, pattern()); }

    cl::Buffer device_ = target();
    std::vector<cl_uint> host_;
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
    static const std::map<std::string, void (*)(Bench&)> commands{{"read", sample_command<ReadTransfer>},
                                                                  {"write", sample_command<WriteTransfer>},
                                                                  {"copy", sample_command<CopyTransfer>},
                                                                  {"fill", sample_command<FillTransfer>},
                                                                  {"map", sample_command<MapTransfer>}};
    commands.at(bench.job().text("command"))(bench);
}

const Registration<Workload> transfer_workload{
    {.name = "transfer",
     .description = "A read, write, copy, fill or map of a buffer.",
     .run = run_transfer}};

}  // namespace
}  // namespace tickproof

#include <algorithm>
#include <cstring>
#include <memory>

#include "model/error.hpp"
#include "model/units.hpp"
#include "system/affinity.hpp"
#include "workloads/pattern.hpp"
#include "workloads/workload.hpp"

namespace tickproof {
namespace {

// Moves bytes of a seeded pattern, each size in its own region.
class Transfer : public Command {
public:
    explicit Transfer(TrialContext& context)
        : driver(context.driver()),
          seed(static_cast<std::uint32_t>(context.seed())),
          regions(context.job().timing, 1),
          timing_(context.job().timing) {}

    Operation prepare(const NextLaunch& next) override { return operation_on(regions.of(next.size)); }

    void verify(std::span<Sample> /*samples*/) override {
        for (const Variant& variant : timing_.variants) {
            verify_region(regions.of(variant.size));
        }
    }

protected:
    virtual Operation operation_on(Region region) = 0;
    virtual void verify_region(Region region) = 0;

    Reference pattern() const {
        return [this](std::size_t index) { return pattern_word(seed, index); };
    }
    std::unique_ptr<Buffer> source() { return patterned_buffer(driver, regions.total_bytes(), seed); }
    std::unique_ptr<Buffer> target() { return poisoned_buffer(driver, regions.total_bytes()); }

    DeviceContext& driver;
    std::uint32_t seed;
    Regions regions;

private:
    const Timing& timing_;
};

// Between a buffer and host memory.
class HostTransfer : public Transfer {
public:
    explicit HostTransfer(TrialContext& context)
        : Transfer(context), context_(context), parameters_(context.parameters<workload::Transfer>()) {
        const std::size_t bytes = regions.total_bytes();
        // Small blocks are quick to get, and repeated visits should not all meet the same pages. Only new
        // pages follow a binding to a NUMA node.
        constexpr std::size_t least_borrowed_bytes = 4 * mebibyte;
        borrowed = context.device().kind == DeviceKind::gpu && bytes >= least_borrowed_bytes &&
                   !context.job().placement.memory_node;
        if (pinned()) {
            block_ = borrowed ? driver.borrow_pinned(bytes) : driver.pin(bytes);
        } else {
            block_ = borrowed ? driver.borrow_pageable(bytes) : pageable_block(bytes);
        }
        host = {static_cast<std::uint32_t*>(block_->data()), bytes / sizeof(std::uint32_t)};
    }

    // After a failed call, transfers may still be using the memory.
    ~HostTransfer() override { driver.drain(); }

    void verify(std::span<Sample> samples) override {
        require_placed(std::as_bytes(host), context_.job().placement);
        if (parameters_.host_copy) {
            time_host_copies();
        }
        Transfer::verify(samples);
    }

protected:
    void* host_at(Region region) const { return std::as_writable_bytes(host).subspan(region.offset).data(); }

    Transport transport() const {
        return parameters_.memory == workload::HostMemory::mapped ? Transport::mapped
               : parameters_.blocking                             ? Transport::blocking
                                                                  : Transport::enqueued;
    }

    bool pinned() const { return parameters_.memory == workload::HostMemory::pinned; }

    bool borrowed = false;
    std::span<std::uint32_t> host;
    std::unique_ptr<Buffer> device;

private:
    void time_host_copies() {
        constexpr int copies = 3;
        const Region largest = regions.of(context_.job().timing.variants.back().size);
        const std::unique_ptr<HostBlock> block = pageable_block(largest.bytes);
        void* copy = block->data();
        for (int made = 0; made < copies; ++made) {
            context_.timed("host_copy_ns", [&] {
                std::memcpy(copy, host_at(largest), largest.bytes);
                asm volatile("" : : "r"(copy) : "memory");  // or the unread copy is optimised away
            });
        }
    }

    TrialContext& context_;
    workload::Transfer parameters_;
    std::shared_ptr<HostBlock> block_;
};

class ReadTransfer : public HostTransfer {
public:
    explicit ReadTransfer(TrialContext& context) : HostTransfer(context) {
        device = source();
        std::ranges::fill(host, poison_word);
    }

private:
    Operation operation_on(Region region) override {
        return op::Read{device.get(), region, host_at(region), transport()};
    }
    void verify_region(Region region) override { verify_memory(host.data(), region, pattern()); }
};

class WriteTransfer : public HostTransfer {
public:
    explicit WriteTransfer(TrialContext& context) : HostTransfer(context) {
        if (pinned() || borrowed) {
            // Far quicker than the host computes it.
            driver.untimed_queue().run(op::Read{source().get(), {0, regions.total_bytes()}, host.data()});
        } else {
            std::ranges::generate(
                host, [this, index = std::size_t{0}]() mutable { return pattern_word(seed, index++); });
        }
        device = target();
    }

private:
    Operation operation_on(Region region) override {
        return op::Write{device.get(), region, host_at(region), transport()};
    }
    void verify_region(Region region) override { verify_buffer(driver, *device, region, pattern()); }
};

// Reads and writes by turns, so that a batch of two on several queues goes both ways at once. For one
// variant.
class DuplexTransfer : public Command {
public:
    explicit DuplexTransfer(TrialContext& context) : read_(context), write_(context) {}

    Operation prepare(const NextLaunch& next) override {
        return next.index % 2 == 0 ? read_.prepare(next) : write_.prepare(next);
    }

    void verify(std::span<Sample> samples) override {
        read_.verify(samples);
        write_.verify(samples);
    }

private:
    ReadTransfer read_;
    WriteTransfer write_;
};

class CopyTransfer : public Transfer {
public:
    using Transfer::Transfer;

private:
    Operation operation_on(Region region) override { return op::Copy{from_.get(), to_.get(), region}; }
    void verify_region(Region region) override { verify_buffer(driver, *to_, region, pattern()); }

    std::unique_ptr<Buffer> from_ = source();
    std::unique_ptr<Buffer> to_ = target();
};

class FillTransfer : public Transfer {
public:
    using Transfer::Transfer;

private:
    Operation operation_on(Region region) override { return op::Fill{device_.get(), region, word_}; }
    void verify_region(Region region) override {
        verify_buffer(driver, *device_, region, [this](std::size_t /*index*/) { return word_; });
    }

    std::unique_ptr<Buffer> device_ = target();
    std::uint32_t word_ = pattern_word(seed, 0);
};

// One mapping at a time, so for the serial mode.
class MapTransfer : public Transfer {
public:
    using Transfer::Transfer;

    void settle() override { driver.untimed_queue().run(op::Unmap{device_.get(), mapped_}); }

private:
    Operation operation_on(Region region) override { return op::Map{device_.get(), region, &mapped_}; }

    void verify_region(Region region) override {
        driver.untimed_queue().run(op::Map{device_.get(), region, &mapped_, true});
        verify_memory(mapped_, {0, region.bytes}, [&](std::size_t index) {
            return pattern_word(seed, region.offset / sizeof(std::uint32_t) + index);
        });
        settle();
    }

    std::unique_ptr<Buffer> device_ = source();
    void* mapped_ = nullptr;
};

void run_transfer(TrialContext& context) {
    using enum workload::TransferCommand;
    static const std::map<workload::TransferCommand, void (*)(TrialContext&)> commands{
        {read, sample_command<ReadTransfer>},     {write, sample_command<WriteTransfer>},
        {duplex, sample_command<DuplexTransfer>}, {copy, sample_command<CopyTransfer>},
        {fill, sample_command<FillTransfer>},     {map, sample_command<MapTransfer>}};
    const auto parameters = context.parameters<workload::Transfer>();
    if ((parameters.command == map || parameters.memory == workload::HostMemory::mapped) &&
        !context.device().capabilities.map) {
        throw Unsupported("the device cannot map a buffer");
    }
    commands.at(parameters.command)(context);
}

const Registration<Workload> transfer_workload{
    {.name = workload::Transfer::name,
     .description = "A read, write, both by turns, copy, fill or map of a buffer.",
     .run = run_transfer}};

}  // namespace

}  // namespace tickproof

#include <gtest/gtest.h>

#include "device/backend.hpp"
#include "model/units.hpp"
#include "runner/survey.hpp"
#include "workloads/pattern.hpp"

namespace tickproof {
namespace {

std::unique_ptr<DeviceContext> any_context() {
    return open_context(choose_device(backend_of("").list_devices(""), Drivers("", {}, ""), ""));
}

TEST(BorrowedMemory, IsLentAgainOnlyWhenItIsFreeAndLargeEnough) {
    const std::unique_ptr<DeviceContext> context = any_context();
    std::shared_ptr<HostBlock> borrowed = context->borrow_pinned(8192);
    const std::weak_ptr<HostBlock> first = borrowed;
    EXPECT_NE(context->borrow_pinned(4096), borrowed);

    borrowed.reset();
    borrowed = context->borrow_pinned(8000);
    EXPECT_EQ(borrowed, first.lock());

    borrowed.reset();
    borrowed = context->borrow_pinned(8193);
    EXPECT_TRUE(first.expired()) << "a block that is too small must not stay pinned";
}

// A driver that accepts every command and runs none.
struct IdleDriver final : DeviceContext, Queue {
    DeviceLimits limits() const override { return {}; }
    std::unique_ptr<Buffer> allocate(std::size_t /*bytes*/) override { return std::make_unique<Buffer>(); }
    std::unique_ptr<HostBlock> pin(std::size_t bytes) override { return pageable_block(bytes); }
    std::unique_ptr<Kernel> kernel(const std::string& /*file*/, const std::string& /*name*/,
                                   const std::string& /*options*/) override {
        return {};
    }
    std::unique_ptr<KernelProgram> build(const ProgramSource& /*source*/) override { return {}; }
    Queue& queue(TimingMethod /*method*/, int /*index*/) override { return *this; }
    std::unique_ptr<EventSlots> reserve_events(std::size_t /*count*/) override { return {}; }
    void drain() noexcept override {}
    std::optional<std::uint64_t> device_timer() override { return {}; }

    void enqueue(const Operation& /*operation*/, EventSlots* /*events*/, std::size_t /*slot*/) override {}
    void run(const Operation& /*operation*/) override {}
    void hold() override {}
    void release() noexcept override {}
    void flush() override {}
    void finish() override {}
};

TEST(BorrowedMemory, LetsNoEarlierAnswerPassForALaterOne) {
    constexpr std::uint32_t answer = 7;
    IdleDriver driver;
    std::memcpy(driver.borrow_pageable(sizeof answer)->data(), &answer, sizeof answer);
    EXPECT_THROW(
        verify_buffer(driver, Buffer(), {0, sizeof answer}, [&](std::size_t /*index*/) { return answer; }),
        WrongAnswer);
}

TEST(BorrowedMemory, ServesACheckOfEveryWindowOfALargeBuffer) {
    constexpr std::size_t bytes = 8 * mebibyte;
    const Reference pattern = [](std::size_t index) { return pattern_word(7, index); };
    const std::unique_ptr<DeviceContext> context = any_context();
    for (const std::size_t spoilt : {std::size_t{0}, (bytes - 16 * kibibyte) / 3, bytes - 4}) {
        const std::unique_ptr<Buffer> buffer = patterned_buffer(*context, bytes, 7);
        verify_buffer(*context, *buffer, {0, bytes}, pattern);
        context->untimed_queue().run(op::Fill{buffer.get(), {round_up(spoilt, 4), 4}, poison_word});
        EXPECT_THROW(verify_buffer(*context, *buffer, {0, bytes}, pattern), WrongAnswer) << spoilt;
    }
}

}  // namespace
}  // namespace tickproof

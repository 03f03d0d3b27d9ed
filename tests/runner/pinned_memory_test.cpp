#include <gtest/gtest.h>

#include "device/backend.hpp"
#include "runner/survey.hpp"

namespace tickproof {
namespace {

TEST(BorrowedPinnedMemory, IsLentAgainOnlyWhenItIsFreeAndLargeEnough) {
    const std::unique_ptr<DeviceContext> context =
        open_context(choose_device(backend_of("").list_devices(""), Drivers("", {}, ""), ""));
    std::shared_ptr<PinnedMemory> borrowed = context->borrow_pinned(8192);
    const std::weak_ptr<PinnedMemory> first = borrowed;
    EXPECT_NE(context->borrow_pinned(4096), borrowed);

    borrowed.reset();
    borrowed = context->borrow_pinned(8000);
    EXPECT_EQ(borrowed, first.lock());

    borrowed.reset();
    borrowed = context->borrow_pinned(8193);
    EXPECT_TRUE(first.expired()) << "a block that is too small must not stay pinned";
}

}  // namespace
}  // namespace tickproof

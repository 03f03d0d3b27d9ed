#include "model/device_identity.hpp"

#include <gtest/gtest.h>

namespace tickproof {
namespace {

TEST(DeviceIdentity, TheBestIdentifierThatBothHaveDecides) {
    const Device card{.name = "H100", .pci_address = "0000:3b:00.0", .uuid = "a"};
    EXPECT_EQ(identity_of(card).value, "a");
    EXPECT_EQ(shared_identity(card, {.pci_address = "0000:5e:00.0", .uuid = "a"}).by, Identifier::uuid);
    EXPECT_EQ(shared_identity(card, {.pci_address = "0000:3b:00.0"}).by, Identifier::pci_address);
    EXPECT_EQ(shared_identity(card, {.pci_address = "0000:3b:00.0", .uuid = "b"}).by, Identifier::none);
    EXPECT_EQ(shared_identity(card, {}).by, Identifier::none);
}

}  // namespace
}  // namespace tickproof

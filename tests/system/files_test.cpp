#include "system/files.hpp"

#include <gtest/gtest.h>

#include "model/error.hpp"
#include "system/libraries.hpp"

namespace tickproof {
namespace {

TEST(Files, ReplacingLeavesTheNewBytesAndNothingElse) {
    std::filesystem::path folder;
    {
        const ScratchFolder scratch;
        folder = scratch.path();
        const std::string bytes("a\0\r\n", 4);
        replace_file(folder / "file", "something longer");
        replace_file(folder / "file", bytes);
        EXPECT_EQ(read_file(folder / "file", 4), bytes);
        std::filesystem::create_directory(folder / "taken");
        EXPECT_THROW(replace_file(folder / "taken", ""), Error);
        EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder), {}), 2);
    }
    EXPECT_FALSE(std::filesystem::exists(folder));
}

TEST(Files, ReadingRefusesWhatIsAbsentTooLargeOrAFolder) {
    const ScratchFolder scratch;
    replace_file(scratch.path() / "file", "four");
    EXPECT_THROW(read_file(scratch.path() / "file", 3), Error);
    EXPECT_THROW(read_file(scratch.path() / "absent", 3), Error);
    EXPECT_THROW(read_file(scratch.path(), 1 << 20), Error);
}

TEST(Libraries, OnlyWhatWasReadHasAHash) {
    const ScratchFolder scratch;
    replace_file(scratch.path() / "file", "abc");
    EXPECT_EQ(sha256_of_file(scratch.path() / "file"),
              "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    EXPECT_EQ(sha256_of_file(scratch.path() / "absent"), "");
    EXPECT_EQ(sha256_of_file(scratch.path()), "");
}

TEST(Libraries, MappedOnesAreKnownByTheirRealPath) {
    const std::string libc = mapped_library("libc.so.6");
    EXPECT_EQ(libc, std::filesystem::canonical(libc));
    EXPECT_TRUE(mapped_libraries().contains(libc));
    EXPECT_EQ(library_at(nullptr), "");
    EXPECT_EQ(mapped_library("libabsent.so"), "");
    EXPECT_EQ(load_failure("libc.so.6"), "");
    EXPECT_NE(load_failure("libabsent.so").find("libabsent.so"), std::string::npos);
}

}  // namespace
}  // namespace tickproof

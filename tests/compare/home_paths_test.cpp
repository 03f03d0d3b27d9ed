#include "compare/evidence/home_paths.hpp"

#include <gtest/gtest.h>

namespace tickproof {
namespace {

TEST(HomePaths, BecomeATilde) {
    EXPECT_EQ(without_home("cannot read /home/ada/k.cl: gone"), "cannot read ~/k.cl: gone");
    EXPECT_EQ(without_home("/nfs/home/ada/lib:/root/lib:/usr/lib:/home/bob"), "~/lib:~/lib:/usr/lib:~");
    EXPECT_EQ(without_home("-I/home/ada/include"), "-I~/include");
    EXPECT_EQ(without_home("/home/ada/home/k.cl"), "~/home/k.cl");
}

TEST(HomePaths, OtherPathsStay) {
    for (const char* text : {"/usr/lib/libpocl.so", "/rootfs/lib", "/var/root/lib", "/opt/homework/k.cl"}) {
        EXPECT_EQ(without_home(text), text);
    }
}

TEST(HomePaths, AShellExpandsThemAgain) {
    EXPECT_EQ(shell_line_without_home({"/home/ada/my kernel", "A=/usr:/home/ada", "~/bin", "backup~", ""}),
              R"("$HOME"'/my kernel' 'A=/usr:'"$HOME" "$HOME"/bin 'backup~' '')");
}

}  // namespace
}  // namespace tickproof
